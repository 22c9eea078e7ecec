"""Drafts clause and protocol files for a person to check. No existing file is ever replaced.

`from_card` is `init --card`, and writes what `clause_draft` and `protocol_draft` make.
"""
