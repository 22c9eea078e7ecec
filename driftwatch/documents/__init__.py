"""Turns the bytes of an HTML, Markdown, PDF or Word file into a `Document`."""
