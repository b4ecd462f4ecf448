"""Team knowledge in tests. It spans a deployment's projects, so a test must not leave its own in force."""

import contextlib
import secrets


def tell(api, title, *, times=1, source="Dana", role="founder", products=(), platforms=(), **rule):
    """Give feedback that holds one rule, and return the last reply."""
    said = {"source": source, "role": role, "products": list(products), "platforms": list(platforms)}
    rules = [{"title": title, "type": "design", **rule}]
    return [api.knowledge_ingest(feedback=f"Please: {title}", rules=rules, **said) for _ in range(times)][-1]


def rule(api, title, **details):
    return tell(api, title, **details)["rule_ids"][0]


def product(name):
    """A name that no other test's repository has."""
    return f"{name}-{secrets.token_hex(3)}"


@contextlib.contextmanager
def own_knowledge(deployment):
    """Nothing is in force before the block, or after it."""
    owner = deployment.project(name="janitor").owner

    def retire_all():
        listed = owner.rule_list(everywhere=True)["rules"]
        for project in {project for each in listed for project in each.get("declared_by", ())}:
            deployment.call_as_service("rules_sync", project, person="@owner", policy={})
        while hits := owner.memory_search(query="", kinds=["decision", "constraint", "rule"], limit=100)["hits"]:
            for hit in hits:
                owner.rule_retire(id=hit["id"], reason="The test is over")

    retire_all()
    try:
        yield
    finally:
        retire_all()
