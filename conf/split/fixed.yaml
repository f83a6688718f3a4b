# The manifest's split column.
_target_: railfuse.data.splits.Fixed
