"""The evidence pack: a zip that the vendor can check, and rerun, without us."""
