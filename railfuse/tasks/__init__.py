"""Tasks: what is learned from, what a method gives back, and how that is scored and drawn."""

from railfuse.tasks.base import Task
from railfuse.tasks.classify import Classify

__all__ = ["Classify", "Task"]
