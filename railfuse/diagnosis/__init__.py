"""Bearing faults from their frequencies, with no training and no labels."""
