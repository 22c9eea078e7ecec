"""The command line: the only code that prints or exits."""

from driftwatch.cli.root import main

__all__ = ["main"]
