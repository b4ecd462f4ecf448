from teamgraph_memory.search.parsing.query import Query as Query  # TEMP-ALIAS
