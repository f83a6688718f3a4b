"""Trials, the sweep over them, their record on disk, and its mirror in MLflow."""
