"""Unattended work: takes runs through their steps with headless clients."""
