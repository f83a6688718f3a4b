# Samples shuffled, whatever their group. Scores leak wherever a group has several samples.
_target_: railfuse.data.splits.Paper
test_share: ${oc.select:dataset.test_share,0.25}
