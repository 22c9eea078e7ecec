"""Helps choose between models: the comparison of two runs, its decision memo, and the outcome map."""
