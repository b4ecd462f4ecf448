from teamgraph_runtime.maintenance_mode import RESTORING_FIGURE

FIGURE = RESTORING_FIGURE  # TEMP-ALIAS
