"""`code_explore`: questions about a file or symbol, answered from the code graph and from history."""
