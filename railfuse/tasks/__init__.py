"""Tasks: what is learned from, what a method gives back, and how that is scored and drawn."""

from railfuse.tasks.base import Task
from railfuse.tasks.classify import Classify
from railfuse.tasks.detect import Detect

__all__ = ["Classify", "Detect", "Task"]
