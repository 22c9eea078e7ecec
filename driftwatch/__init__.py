"""Watch the benchmark number that a contract cites. The public API is listed in docs/scripting.md."""

__version__ = "0.2.0"
