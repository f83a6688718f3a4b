# The manifest's split column.
_target_: railfuse.protocols.Fixed
