import json
import shutil
from datetime import UTC, datetime

from teamgraph_core.local.locks import is_held
from tests.support.deployment import free_port
from tests.support.forwarding import forwarding
from tests.support.hooks import HookSession
from tests.support.teamwork import TEAM, TeamRun
from tests.support.waiting import eventually

SECRET = "ghp_" + "a1B2" * 9


def turns(api):
    return sorted(hit["text"] for hit in api.memory_search(query="", kinds=["conversation"], limit=100)["hits"])


def speak(session, *texts, event="Stop"):
    session.say(*texts)
    session.fire(event)
    session.settle()


def proposals(project):
    return [each["quote"] for each in project.owner.proposal_list()["proposals"]]


def test_what_we_injected_is_never_stored_and_each_turn_is_stored_once(each_store):
    project = each_store.project()
    project.owner.memory_save(text="Invoices round half-even.")
    session = HookSession(project)
    injected = session.prompt("How do invoices round?")
    assert "half-even" in injected
    speak(session, f"{injected}\nRefunds take five days.", event="PreCompact")
    speak(session)
    assert turns(project.owner) == ["Refunds take five days."]
    speak(session, "And chargebacks take ten.")
    assert turns(project.owner) == ["And chargebacks take ten.", "Refunds take five days."]


def test_each_turn_is_kept_as_the_mode_was_when_it_was_said(project):
    session, dev, rev = HookSession(project), project.agent("dev"), project.agent("rev")
    session.prompt("Hello")
    for mode, text in (("private", "We decided to use Redis."), ("pause", "We decided to use Kafka."), ("on", "")):
        assert "from now on" in project.cli("capture", mode).stdout
        session.say(text)
    speak(session, "We decided to use Postgres for billing.", event="SessionEnd")
    assert turns(rev) == ["We decided to use Postgres for billing."]
    assert turns(dev) == ["We decided to use Postgres for billing.", "We decided to use Redis."]
    assert proposals(project) == ["We decided to use Postgres for billing."]

    # Neither a rewritten transcript nor a fork of the session brings back what was withheld.
    session.transcript.write_text("{}\n" + session.transcript.read_text())
    speak(session)
    fork = HookSession(project)
    shutil.copy(session.transcript, fork.transcript)
    speak(fork)
    assert set(turns(rev)) == {"We decided to use Postgres for billing."}


def test_a_fork_stores_only_its_own_turns_and_the_same_words_said_anew_are_kept(project):
    def capture(session, *rows):
        session.transcript.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
        speak(session)

    def row(text):
        return {"type": "user", "uuid": text, "timestamp": datetime.now(UTC).isoformat(), "message": {"content": text}}

    original, fork, unrelated = (HookSession(project) for _ in range(3))
    capture(original, first := row("Round half-even."))
    fork.fire("SessionStart", source="resume")
    capture(fork, first, row("Round up."))
    assert turns(project.owner) == ["Round half-even.", "Round up."]
    unrelated.fire("SessionStart")
    capture(unrelated, row("Round half-even."))
    assert project.owner.transcript_forget(session=unrelated.id)["turns"] == 1


def test_one_session_can_be_left_out_or_forgotten(project):
    unrecorded, kept, regretted = HookSession(project, TEAMGRAPH_CAPTURE="off"), *map(HookSession, [project] * 2)
    for session, text in ((unrecorded, "Off the record."), (kept, "For the record."), (regretted, "I regret this.")):
        speak(session, text)
    assert "Turns removed: 1" in project.cli("capture", "forget", "last").stdout
    speak(regretted, "And this too.")
    assert turns(project.owner) == ["For the record."]

    project.cli("capture", "private", "--session", kept.id[:8])
    listed = json.loads(project.cli("capture", "status", "--json").stdout)["sessions"]
    modes = {unrecorded.id: "paused", kept.id: "private", regretted.id: "forgotten"}
    assert {each["session"]: each["mode"] for each in listed} == modes
    assert "No session 'nope'" in project.cli("capture", "forget", "nope", status=1).stderr


def test_what_a_crashed_session_said_is_preserved_and_reviewed_at_the_next_start(project):
    crashed = HookSession(project)
    crashed.prompt("Hello")
    crashed.say("We decided to use Parquet for exports.")
    speak(HookSession(project), event="SessionStart")
    assert turns(project.owner) == proposals(project) == ["We decided to use Parquet for exports."]


def test_a_transcript_in_an_unknown_format_is_reported(project):
    session = HookSession(project)
    session.transcript.write_text('[{"says": "Something new"}]')
    speak(session)
    assert f"session {session.id} was not read" in project.cli("doctor").stdout


def test_while_the_deployment_is_away_capture_waits_on_disk_without_secrets(project, tmp_path):
    port = free_port()
    away = {"TEAMGRAPH_URL": f"http://127.0.0.1:{port}", "TEAMGRAPH_HOME": str(tmp_path)}
    session = HookSession(project, agent=None, TEAMGRAPH_TOKEN=project.agent("dev").token, **away)
    session.used("Bash", command=f"deploy --with {SECRET}")
    session.say(f"Deploy with {SECRET} tonight.")
    session.fire("Stop")
    (spool,) = session.spools()
    eventually(lambda: list(spool.jobs("turns")) and not is_held(spool.lock))
    assert not [file for file in tmp_path.rglob("*") if file.is_file() and SECRET.encode() in file.read_bytes()]

    with forwarding(project.deployment.url, port=port):
        session.prompt("Hello again")
        session.settle()
    assert turns(project.owner) == ["Deploy with [REDACTED] tonight."]


def test_a_record_that_always_fails_is_set_aside_kept_and_reported(project, tmp_path):
    poison = [b"Poisoned"]
    with forwarding(project.deployment.url, fails=lambda path, body: any(each in body for each in poison)) as url:
        settings = {
            "TEAMGRAPH_URL": url,
            "TEAMGRAPH_HOME": str(tmp_path),
            "TEAMGRAPH_TOKEN": project.agent("dev").token,
        }
        session = HookSession(project, agent=None, **settings)
        speak(session, "Poisoned words.")
        speak(session, "Later words.")
        assert turns(project.owner) == ["Later words."]
        assert "set aside" in session.fire("UserPromptSubmit", prompt="Hello")["systemMessage"]
        assert "systemMessage" not in session.fire("UserPromptSubmit", prompt="Hello")

        poison.clear()
        speak(session, event="SessionStart")
    assert turns(project.owner) == ["Later words.", "Poisoned words."]
    assert [spool.count_set_aside() for spool in session.spools()] == [0]


def test_tokens_go_to_the_step_that_they_were_used_for_even_while_capture_is_paused(deployment):
    project = deployment.project(TEAM)
    run, session = TeamRun(project), HookSession(project, TEAMGRAPH_CAPTURE="off")

    def reply(output_tokens):
        message = {"id": f"msg_{output_tokens}", "content": "Done.", "usage": {"output_tokens": output_tokens}}
        row = {"type": "assistant", "timestamp": datetime.now(UTC).isoformat(), "message": message}
        with session.transcript.open("a") as file:
            print(json.dumps(row), file=file)

    run.go_to("feasibility")
    reply(7)
    run.complete("dev", "feasibility", "approved")
    session.used("mcp__teamgraph__workflow", action="complete")
    reply(500)
    run.go_to("review")
    speak(session)

    usage = {(each["agent"], each["step"]): each["output"] for each in run.show()["usage"]}
    assert usage == {("dev", "feasibility"): 7, ("dev", "implementation"): 500}


def test_a_notification_sets_off_neither_recall_nor_a_proposal_and_a_prompt_typed_mid_turn_does(project):
    project.owner.memory_save(text="Invoices round half-even.")
    session, words = HookSession(project), "How do invoices round?\nNever mock the ledger."
    notification = f"<task-notification>\n{words}\n</task-notification>"
    assert "half-even" not in session.prompt(notification)
    assert "half-even" in session.prompt(f"<ide_opened_file>a.py</ide_opened_file>\n{words}")
    queued = {"type": "queued_command", "commandMode": "prompt", "prompt": "Never round before summing."}
    session.transcript.write_text(json.dumps({"type": "attachment", "attachment": queued}) + "\n")
    speak(session, notification, event="SessionEnd")
    assert turns(project.owner) == proposals(project) == ["Never round before summing."]
