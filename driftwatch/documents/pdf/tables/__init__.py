"""Finds the tables on a PDF's pages and rebuilds their cells."""
