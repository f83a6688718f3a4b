"""Stand-ins for the papers' private recordings. Each writes ordinary files and a manifest.

Their constants rest on physics and on the papers' descriptions, never on a method's score.
"""
