"""Tries a protocol on its endpoint with a few items, for `doctor` and for drafts."""
