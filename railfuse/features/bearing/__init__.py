"""The evidence for bearing faults at their own frequencies, which carries over from one machine to another."""
