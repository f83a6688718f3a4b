# Whole groups held out, in stratified folds.
_target_: railfuse.protocols.Grouped
