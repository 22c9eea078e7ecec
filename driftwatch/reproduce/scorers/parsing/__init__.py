"""Reads answers out of replies. A change here can alter grades, and then needs a new `Scorer.version`."""
