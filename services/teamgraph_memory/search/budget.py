from teamgraph_memory.search.results.budget import CHARS_PER_TOKEN as CHARS_PER_TOKEN  # TEMP-ALIAS
