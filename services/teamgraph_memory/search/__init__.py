"""Search: four signals over the index, merged into one ranking."""
