# Find the events along long recordings, having learned from marked stretches. dataset.events= chooses it.
_target_: railfuse.tasks.Scan
