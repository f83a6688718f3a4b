"""Protocols: which samples a method learns from and is tested on, and how sure the resulting score is."""

from railfuse.protocols.base import Caption, Protocol
from railfuse.protocols.fixed import Fixed
from railfuse.protocols.folds import Fold
from railfuse.protocols.grouped import Grouped
from railfuse.protocols.later import Later
from railfuse.protocols.leave_out import LeaveOut
from railfuse.protocols.paper import Paper
from railfuse.protocols.transfer import Transfer

__all__ = ["Caption", "Fixed", "Fold", "Grouped", "Later", "LeaveOut", "Paper", "Protocol", "Transfer"]
