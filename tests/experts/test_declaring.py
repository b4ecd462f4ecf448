AGENTMESH = "experts:\n  orders:\n    description: Orders\n  auth:\n    description: Access\n"


def test_imported_experts_are_listed_once_applied(staffed):
    project = staffed.project(files={"agentmesh.yaml": AGENTMESH})
    assert "teamgraph apply" in project.owner.list_experts()["note"]
    assert "orders, auth" in project.cli("experts", "import").stdout
    project.cli("apply")
    assert [expert["domain"] for expert in project.agent("dev").list_experts()["experts"]] == ["orders", "auth"]
