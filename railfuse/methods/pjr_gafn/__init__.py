"""PJR-GAFN: Rail Surface Defect Diagnosis Based on Image–Vibration Multimodal Data Fusion.

doi:10.3390/bdcc9050127. Equation numbers in this package are that paper's.
"""

from railfuse.methods.pjr_gafn.method import PjrGafn

__all__ = ["PjrGafn"]
