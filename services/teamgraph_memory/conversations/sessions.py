from teamgraph_memory.persistence.sessions import Session as Session  # TEMP-ALIAS
