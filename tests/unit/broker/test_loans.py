from datetime import timedelta

import pytest

from teamgraph_broker.loans import rules
from teamgraph_broker.presence.roster import ROSTER, Member
from teamgraph_contracts.operations.loans import LoanTake
from teamgraph_core.errors import Conflict, Forbidden, Invalid, NotFound
from tests.support.teamwork import TEAM
from tests.unit.broker.world import OWNER, World


class Loans(World):
    def take(self, lender, by="neo"):
        request = LoanTake(lender=lender, reason="A hotfix", minutes=30)
        return self.apply(rules.take, self.caller(by), request, self.policy.agents, lender in self.online)

    def endings(self, **last_seen):
        self.apply(rules.expire, self.read(rules.active), last_seen)
        return [loan.ended for loan in self.read(rules.visible_to, self.caller(OWNER))]


@pytest.fixture
def loans():
    return Loans(TEAM)


def test_a_loan_gives_the_lenders_role_and_tells_the_lender_and_the_person(loans):
    assert loans.take("dev").role == "dev"
    for name in ("dev", OWNER):
        assert "neo borrowed the paths of dev for up to 30 minutes: A hotfix" in loans.take_texts(name)


def test_only_a_declared_agent_that_is_offline_lends_and_only_to_another_agent(loans):
    loans.apply(lambda tx: tx.put(ROSTER, "guest", Member(name="guest", role="member")))
    loans.online = {"dev"}
    for error, message, lender, by in (
        (Conflict, "is online", "dev", "neo"),
        (Forbidden, "declares", "guest", "neo"),
        (NotFound, "Did you mean 'doc'", "docs", "neo"),
        (Invalid, "from another agent", "neo", "neo"),
        (Invalid, "Only an orchestrator", "doc", OWNER),
    ):
        with pytest.raises(error, match=message):
            loans.take(lender, by)


def test_a_loan_ends_when_its_lender_returns_or_its_time_is_up(loans):
    before = loans.now - timedelta(minutes=1)
    loans.take("dev"), loans.take("doc")
    loans.advance(minutes=29)
    assert loans.endings(dev=before) == [None, None]
    assert loans.endings(dev=loans.now) == ["lender_returned", None]
    loans.advance(minutes=1)
    assert loans.endings() == ["lender_returned", "expired"]


def test_an_agent_releases_its_own_loans_and_a_person_everyones(loans):
    loans.take("dev"), loans.take("dev", by="rev"), loans.take("dev", by="val")
    assert [loan.borrower for loan in loans.apply(rules.release, loans.caller("neo"), "dev").loans] == ["neo"]
    with pytest.raises(NotFound, match="No loan from dev"):
        loans.apply(rules.release, loans.caller("neo"), "dev")
    loans.apply(rules.release, loans.caller(OWNER), "dev")
    assert loans.endings() == ["released"] * 3


def test_a_loan_released_since_it_was_looked_up_stays_released(loans):
    looked_up = [loans.take("dev")]
    loans.apply(rules.release, loans.caller("neo"), "dev")
    loans.advance(hours=1)
    loans.apply(rules.expire, looked_up, {})
    assert loans.endings() == ["released"]
