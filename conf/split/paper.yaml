# Samples shuffled, whatever their group. Scores leak wherever a group has several samples.
_target_: railfuse.protocols.Paper
test_share: ${dataset.test_share}
