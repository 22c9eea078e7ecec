"""The command line: the only code that prints or exits. A command returns its exit code, or None for 0."""

from driftwatch.cli.root import main

__all__ = ["main"]
