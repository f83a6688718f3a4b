# Each value of the column split.by is the test set in turn.
_target_: railfuse.protocols.LeaveOut
