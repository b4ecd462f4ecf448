from teamgraph_core.permissions.paths import is_within  # TEMP-ALIAS
from teamgraph_core.permissions.roles import CHANGES, VERBS, Role  # TEMP-ALIAS

__all__ = ["CHANGES", "VERBS", "Role", "is_within"]
