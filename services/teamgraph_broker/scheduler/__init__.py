"""Periodic jobs: expiring leases, ending debate phases, and assigning work to agents."""
