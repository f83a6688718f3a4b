# Learns from the earlier dates, and tests on the later ones.
_target_: railfuse.protocols.Later
