from teamgraph_hook.events import WAKE_CALL as WAKE_CALL  # TEMP-ALIAS
