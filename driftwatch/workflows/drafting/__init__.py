"""Drafts clause and protocol files for a person to check. No existing file is ever replaced.

`from_card` is `init --card`: `cited_claim` finds the claim and the terms that select it, then `protocol_draft` and
`clause_draft` write the YAML. `from_contract` drafts a clause for each benchmark that a contract cites.
"""
