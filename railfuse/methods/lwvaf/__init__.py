"""LWVAF: Laplacian Manifold Learning Based Vibro-Acoustic Feature Fusion for Rail Corrugation Condition
Characterization. Equation numbers in this package are that paper's.
"""

from railfuse.methods.lwvaf.graph import Graph, laplacian_scores
from railfuse.methods.lwvaf.method import Lwvaf

__all__ = ["Graph", "Lwvaf", "laplacian_scores"]
