"""Parts that scorers are built from: base classes, comparisons and checks."""
