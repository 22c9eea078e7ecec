"""Test sets as people keep them: a reader for each form, and the one way that rows become items."""
