# A random forest on the log envelope spectrum, the standard feature for bearings.
_target_: railfuse.methods.baselines.envelope_forest.EnvelopeForest
