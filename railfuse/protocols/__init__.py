"""Protocols: which samples a method learns from and is tested on, and how sure the resulting score is."""

from railfuse.protocols.base import Caption, Fold, Protocol
from railfuse.protocols.fixed import Fixed
from railfuse.protocols.grouped import Grouped
from railfuse.protocols.paper import Paper

__all__ = ["Caption", "Fixed", "Fold", "Grouped", "Paper", "Protocol"]
