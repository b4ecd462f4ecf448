from teamgraph_hook.capture.spool import Spool


def test_forgetting_a_session_removes_its_records_that_were_set_aside(tmp_path):
    spool = Spool(str(tmp_path), "dev")
    for session in ("regretted", "kept"):
        spool.set_aside(spool.add("turns", {"session": session}))
    spool.forget("regretted")
    spool.restore()
    assert [job["session"] for _, job in spool.jobs()] == ["kept"]
