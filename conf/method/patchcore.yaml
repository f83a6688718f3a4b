# For task=detect. The farthest patch from a coreset of healthy ones.
_target_: railfuse.methods.baselines.patch_detectors.PatchCore
