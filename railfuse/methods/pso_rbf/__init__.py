"""MI-PSO-RBF: Intelligent Classification Method for Rail Defects in Magnetic Flux Leakage Testing Based on
Feature Selection and Parameter Optimization. Equation numbers in this package are that paper's.
"""

from railfuse.methods.estimators.selection import MutualInformationSelector
from railfuse.methods.pso_rbf.method import PsoRbf
from railfuse.methods.pso_rbf.network import RbfClassifier
from railfuse.methods.pso_rbf.swarm import Swarm

__all__ = ["MutualInformationSelector", "PsoRbf", "RbfClassifier", "Swarm"]
