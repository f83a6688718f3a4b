"""Tasks: what is learned from, what a method gives back, and how that is scored and drawn."""

from railfuse.tasks.base import Task
from railfuse.tasks.classify import Classify
from railfuse.tasks.detect import Detect
from railfuse.tasks.scan import Scan

__all__ = ["Classify", "Detect", "Scan", "Task"]
