"""What every feature shares above the store: following its change feed, idempotent writes, and visibility."""
