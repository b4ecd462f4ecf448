"""Cypher clauses that reads and writes share.

Every query names its index, because the planner's statistics cover the whole graph and mislead it within a partition.
"""

PARTITION = "MATCH (p:_Partition {name: $partition}) USING INDEX SEEK p:_Partition(name)"
LOCK = "SET p.locked = true REMOVE p.locked"


def for_each(variable: str, *, replan: bool = False) -> str:
    """Return a clause that unwinds the parameter `each={"items": [...]}`.

    Planning a statement costs more than running it on a batch. Neo4j plans again for each size of list, unless the
    list is inside a map, and as the graph grows, which helps only where the hints leave it a choice.
    """
    return f"{'' if replan else 'CYPHER replan=skip '}UNWIND $each.items AS {variable}"


def by_id(variable: str, id: str) -> str:
    return f"MATCH ({variable}:_Node {{id: {id}}}) USING INDEX SEEK {variable}:_Node(id)"


def changed_after(label: str, revision: str = "$after") -> str:
    """Return a clause that matches as `n` what changed in $partition after a revision."""
    return f"""MATCH (n:{label}) USING INDEX SEEK n:{label}(_partition, _changed)
        WHERE n._partition = $partition AND n._changed > {revision}"""
