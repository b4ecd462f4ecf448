from teamgraph_memory.code.names import resolve_mentions, resolve_name  # TEMP-ALIAS
from teamgraph_memory.index.roles import is_test

meant_by, named_in = resolve_name, resolve_mentions
__all__ = ["is_test", "meant_by", "named_in"]
