"""Learning from healthy data alone: detectors, and the alarm that gives any of them a stated rate."""
