"""The protocols, under the name by which the manual's scripts import them."""

from railfuse.protocols import Fixed, Grouped, Paper

__all__ = ["Fixed", "Grouped", "Paper"]
