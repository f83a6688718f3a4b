"""Finding events along a pass: with a classifier of clips, with a detector, or having learned from marked stretches."""
