from teamgraph_memory.search.parsing.stopwords import is_function_word as is_function_word  # TEMP-ALIAS
