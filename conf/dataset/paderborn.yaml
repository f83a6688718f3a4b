# The real Paderborn measurements. `railfuse download paderborn` fetches them.
_target_: railfuse.data.paderborn.Paderborn
