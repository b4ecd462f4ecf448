import secrets


def test_an_investigation_is_kept_once_in_its_experts_lane_until_cleared(each_store):
    project, id = each_store.project(), secrets.token_hex(8)

    def call(operation, **arguments):
        return each_store.call_as_service(operation, project.id, **arguments)

    finding = {
        "id": id,
        "question": "When do refunds end?",
        "answer": "After thirty days.",
        "asker": "dev",
        "time": "2030-01-01T00:00:00Z",
        "audience": {"paths": ["**"], "lanes": ["shared"]},
        "sources": {"refund.py": "abc"},
        "trail": ["ls"],
        "usage": {"steps": 12},
    }
    steps = [{"call": f"step {number}", "output": "text"} for number in range(11)]
    for _ in range(2):
        call("investigation_save", domain="orders", finding=finding, steps=steps)

    assert call("investigation_totals", domain="orders")["usage"]["steps"] == 12
    assert call("investigation_steps", id=id)["steps"] == steps
    assert [hit["id"] for hit in call("memory_search", query="refunds", lanes=["expert:orders"])["hits"]] == [id]
    assert call("investigation_findings", domain="auth", ids=[id]) == {"asked_for": [], "latest": []}
    assert project.owner.memory_search(query="refunds")["hits"] == []

    assert call("investigation_clear", domain="orders") == {"questions": 1}
    assert call("investigation_steps", id=id)["steps"] == []
    assert call("investigation_findings", domain="orders", ids=[id]) == {"asked_for": [], "latest": []}
