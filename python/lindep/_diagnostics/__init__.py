"""The paper's measures of dependence and of sensitivity to errors."""
