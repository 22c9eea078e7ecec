"""Parts that scorers are built from. A change here can alter grades, and then needs a new `BaseScorer.version`."""
