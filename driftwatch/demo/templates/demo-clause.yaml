# yaml-language-server: $schema=../schemas/clause.schema.json
id: acme-humaneval
contract:
  vendor: Acme AI (simulated)
  reference: MSA-2026-014, 7.2
  text: The Model shall achieve HumanEval pass@1 of at least 84%.
  may_share: true
  renews: {{ renews }}
  renews_every: 12 months
  renewal_notice: 30 days before renewal
  breach_notice: 30 days from discovery
  cure: 30 days from receipt
  receipt: {email: when sent, courier: next business day}
  fee: 20,000 USD a month
  credits: {below 84: 10%, below 80: 25%}
  claim: 30 days from month end
endpoint: acme
headline:
  sources: [{{ card }}]
  model: Acme Coder
  benchmark: HumanEval
  cited: 84.0
pinned: {protocol: simulated-humaneval, at_least: 84.0}
private:
  - {protocol: simulated-tickets, max_drop: 1.0}    # the contract does not name it
trials: {baseline: 3, check: 1, max: 3}
explain: auto
