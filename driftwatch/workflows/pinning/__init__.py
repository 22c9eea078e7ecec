"""The steps of `pin`: planning it, and taking the new claims and baselines."""
