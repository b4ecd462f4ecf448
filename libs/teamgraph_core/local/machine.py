from teamgraph_core.client.port_lock import hold_port_lock as announce_listening  # TEMP-ALIAS

__all__ = ["announce_listening"]
