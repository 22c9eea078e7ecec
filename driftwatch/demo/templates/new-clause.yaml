# yaml-language-server: $schema=../schemas/clause.schema.json
# A simulated example that runs as it is. Copy it for each promise in your contracts, then delete it.
id: example
contract:
  vendor: Example AI (simulated)
  reference: MSA-2026-001, 7.2
  text: The Model shall achieve HumanEval pass@1 of at least 84%.
endpoint: example                # from driftwatch.yaml
headline:
  sources: [cards/example.md]    # URLs, hf:owner/name, or files
  model: Example Coder           # as the card prints them: see `driftwatch extract cards/example.md`
  benchmark: HumanEval
  cited: 84.0
pinned: {protocol: example-code, at_least: 84.0}    # for the real benchmark: humaneval-greedy
private:
  - {protocol: example-tickets, max_drop: 1.0}      # add `binding: true` if the contract names this suite
