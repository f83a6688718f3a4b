# The training side's class shares, whatever the input.
_target_: railfuse.methods.baselines.majority.Majority
