"""Bearing faults by their own frequencies: the rule that needs no training, and the methods made of it."""
