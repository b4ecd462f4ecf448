"""What happens because time passes: leases lapse, phases end, work finds an agent."""
