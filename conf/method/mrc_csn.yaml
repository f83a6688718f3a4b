# Images only: multi-scale residual blocks with attention. A reconstruction.
_target_: railfuse.methods.baselines.mrc_csn.MrcCsn
