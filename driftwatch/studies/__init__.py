"""Questions that take several runs: explain, sensitivity, study, compare and the outcome map."""
