import sys

from teamgraph_cli.stack.processes import MAX_LOG_BYTES, Child, dependent_process_group
from teamgraph_core.client.autostart import LocalStack
from tests.support.waiting import eventually


def test_a_models_key_and_address_are_remembered_only_with_a_model(monkeypatch, tmp_path):
    monkeypatch.setenv("TEAMGRAPH_HOME", str(tmp_path))
    monkeypatch.setenv("OPENAI_API_KEY", "the-clients-own")
    stack, local = LocalStack(), {"OPENAI_BASE_URL": "http://localhost:8080/v1"}
    stack.remember(local)
    assert stack.choices == {}
    stack.remember(local | {"TEAMGRAPH_EXPERT_MODEL": "openai:local"})
    assert {name: value for name, value in stack.remembered_environment().items() if "OPENAI" in name} == local


def test_a_talkative_child_fills_only_a_bounded_log(tmp_path):
    chatter = [sys.executable, "-c", f"print(('x' * 9999 + '\\n') * {3 * MAX_LOG_BYTES // 10_000} + 'last words')"]
    with dependent_process_group(tmp_path / "lock") as group:
        child = Child("chatty", chatter, {}, group, tmp_path / "logs" / "chatty.log")
        eventually(lambda: child.last_line == "last words")
        Child.stop_all([child], grace_s=10)
    assert sum(file.stat().st_size for file in (tmp_path / "logs").iterdir()) <= 2 * MAX_LOG_BYTES
