"""The method with no settings: many views of each modality, weighted by how they do on held-out groups."""

from railfuse.methods.auto.method import Auto

__all__ = ["Auto"]
