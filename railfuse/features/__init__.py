"""Pure functions from a stack of samples to a row per sample. None learns anything from the data."""
