from teamgraph_core.client.port_lock import hold_port_lock as announce_listening  # TEMP-ALIAS
from teamgraph_core.client.port_lock import release_url as give_up_url  # TEMP-ALIAS
from teamgraph_core.local.home import machine_folder  # TEMP-ALIAS

__all__ = ["announce_listening", "give_up_url", "machine_folder"]
