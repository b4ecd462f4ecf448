from teamgraph_hook.guard.access import AccessRequest as Touch  # TEMP-ALIAS

__all__ = ["Touch"]
