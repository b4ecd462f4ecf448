"""Operation declarations, one module for each feature. `teamgraph_contracts.catalog` collects them."""
