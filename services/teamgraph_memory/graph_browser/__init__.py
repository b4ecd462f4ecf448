"""A node and its neighbours, for a person who browses the graph."""
