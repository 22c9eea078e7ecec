"""Renders the pages for choosing a model: the comparison with its memo, and the outcome map."""
