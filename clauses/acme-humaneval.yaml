# yaml-language-server: $schema=../schemas/clause.schema.json
# The usual clause, with a made-up vendor: a number on a card, the benchmark behind it, and the buyer's own tasks.
id: acme-humaneval
contract:
  vendor: Acme AI
  reference: MSA-2026-014, 7.2
  text: The Model shall achieve HumanEval pass@1 of at least 84%.
  renews: 2027-03-31
endpoint: acme
headline:
  sources: [https://acme.example/models/coder]
  model: Acme Coder
  benchmark: HumanEval
  cited: 84.0
  watch: [https://acme.example/news]   # where the next release will be announced
pinned: {protocol: humaneval-greedy, at_least: 84.0}
private:
  - {protocol: support-tickets, max_drop: 1.0}   # the contract does not name it, so it has no `binding: true`
