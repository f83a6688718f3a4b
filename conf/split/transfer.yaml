# Trains on one value of the column split.by and tests on each of the others; or tests on the manifest split.to.
_target_: railfuse.protocols.Transfer
