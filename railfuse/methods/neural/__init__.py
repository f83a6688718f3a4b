"""What every network shares: its inputs, its training loop and its place in the method contract."""
