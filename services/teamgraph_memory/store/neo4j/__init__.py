"""The shared store: Neo4j 5.26 or later, Community included."""
