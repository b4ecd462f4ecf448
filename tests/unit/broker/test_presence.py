from datetime import UTC, datetime, timedelta

from teamgraph_broker.presence.heartbeats import Heartbeat


def test_an_agent_is_online_until_its_heartbeat_is_stale_or_it_logs_off():
    heartbeat = Heartbeat(at=datetime(2030, 1, 1, tzinfo=UTC))
    assert heartbeat.is_online(heartbeat.at + timedelta(seconds=59), stale_s=60)
    assert not heartbeat.is_online(heartbeat.at + timedelta(seconds=61), stale_s=60)
    assert not heartbeat.replace(left=True).is_online(heartbeat.at, stale_s=60)
