import secrets
import string
from datetime import UTC, datetime
from itertools import count

from teamgraph_contracts.operations.people import NewLogin, NewToken, Person, PersonLogin
from teamgraph_core.errors import Unauthenticated
from teamgraph_runtime.directory import Directory, Grant, token_hash

ID_LENGTH = 12
"""A token's id is the start of its hash."""

_ALPHABET = string.ascii_letters + string.digits


async def issue_token(directory: Directory, grant: Grant) -> NewToken:
    # The prefix lets redaction recognise a token wherever it is pasted.
    token = "tg_" + "".join(secrets.choice(_ALPHABET) for _ in range(43))
    await directory.grants.put(token_hash(token), grant)
    return NewToken(token=token, id=token_hash(token)[:ID_LENGTH])


async def log_in(directory: Directory, name: str, wanted_prefix: str) -> NewLogin:
    people = await directory.people.items()
    taken = {login.agent_prefix for person in people.values() for login in person.logins}
    candidates = (wanted_prefix[:50] if number == 1 else f"{wanted_prefix[:50]}{number}" for number in count(1))
    prefix = next(candidate for candidate in candidates if candidate not in taken)
    login = PersonLogin(id=secrets.token_hex(8), agent_prefix=prefix, created=datetime.now(UTC))

    def with_login(person: Person | None) -> Person:
        if person is None:
            raise Unauthenticated(f"{name} is no longer a member. Ask an owner for a new invitation.")
        return person if person.has_login(login.id) else person.replace(logins=[*person.logins, login])

    person = await directory.people.change(name, with_login)
    grant = Grant(kind="login", person=name, login=login.id, name=prefix, created=login.created)
    issued = await issue_token(directory, grant)
    return NewLogin(token=issued.token, person=name, agent_prefix=prefix, owner=person.owner)
