# Whole groups held out, in stratified folds.
_target_: railfuse.data.splits.Grouped
folds: 4 # fewer where the rarest class has fewer groups
