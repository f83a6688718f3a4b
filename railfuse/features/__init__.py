"""Pure functions from a stack of samples to a row per sample. None learns anything from the data.

Stored models rely on the values of those that are `tagged`. To change one, add its next version beside it.
"""
