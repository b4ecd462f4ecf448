"""Search: keywords, vectors, the graph and PageRank over the index, merged into one ranking.

`engine.py` runs a search, and `recall.py` the one that the prompt hook asks for. A search passes through the folders
in this order: `parsing`, `retrieval`, `features`, `ranking`, `results`.
"""
