# yaml-language-server: $schema=../schemas/clause.schema.json
# A contract that passes to the next release of a made-up model. The cited number and the baseline stay.
id: acme-successor
contract:
  vendor: Acme AI
  text: The Model, and any model that replaces it, shall score at least 90% on GSM8K.
endpoint: acme
headline:
  sources: [hf:acme-example/acme-1]
  model: Acme 1
  benchmark: GSM8K
  where: {shots: 8}   # the card has a zero-shot row too
  cited: 0.91
  scale: [0, 1]
pinned: {protocol: gsm8k-8-shot, at_least: 90}
successors:
  - {since: 2027-01-15, endpoint: acme-2, model: Acme 2, sources: [hf:acme-example/acme-2]}
