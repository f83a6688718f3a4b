"""Long recordings: the files of one pass over a track, joined end to end and aligned between sensors."""
