from teamgraph_core.workspace.verification import Verification as Trust  # TEMP-ALIAS

__all__ = ["Trust"]
