"""A module per subcommand, each with a `run(arguments)` that returns the exit code.

Each checks its options before it imports anything heavy, so that a typo is answered at once.
"""
