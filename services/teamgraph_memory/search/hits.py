from teamgraph_memory.search.results.hits import age_in_words as age_in_words  # TEMP-ALIAS
from teamgraph_memory.search.results.hits import hit as hit  # TEMP-ALIAS
