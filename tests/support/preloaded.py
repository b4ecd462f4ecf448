"""Importing this imports every service, for `forking`."""

import importlib

from teamgraph_runtime.startup import gc_frozen_imports, import_nats_without_websockets

with gc_frozen_imports():
    import_nats_without_websockets()
    from teamgraph_contracts.catalog import service_names
    from teamgraph_runtime.routes import find_routes

    for module in ("teamgraph_cli.app", "teamgraph_cli.commands.serve", "teamgraph_runtime.lifecycle"):
        importlib.import_module(module)
    # A kill at a random moment should strike a run's job, and not its imports.
    importlib.import_module("teamgraph_cli.commands.runs")
    for service in service_names():
        find_routes(f"teamgraph_{service}")
        importlib.import_module(f"teamgraph_{service}.service")
