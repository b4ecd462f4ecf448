"""Importing this imports every service, for `forking`."""

import importlib

from teamgraph_runtime.startup import import_nats_without_websockets, lasting_imports

with lasting_imports():
    import_nats_without_websockets()
    from teamgraph_contracts.catalog import service_names
    from teamgraph_runtime.routes import find_routes

    for module in ("teamgraph_cli.app", "teamgraph_cli.commands.stack", "teamgraph_runtime.lifecycle"):
        importlib.import_module(module)
    for service in service_names():
        find_routes(f"teamgraph_{service}")
        importlib.import_module(f"teamgraph_{service}.service")
