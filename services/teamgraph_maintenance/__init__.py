"""The maintenance service: the upkeep cycle and backups, through the operations of the other services."""
