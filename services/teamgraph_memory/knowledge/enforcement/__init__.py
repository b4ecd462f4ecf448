"""How rules take effect: briefings, checks and gates, and the changes that a person makes to them."""
