# The rule of `railfuse diagnose`: each fault by its own lines in the envelope.
_target_: railfuse.methods.bearing.fault_lines.FaultLines
