# Sound and vibration levels, fused with Laplacian weights.
_target_: railfuse.methods.lwvaf.Lwvaf
