# yaml-language-server: $schema=../schemas/clause.schema.json
# A clause with its contract's terms, for a made-up vendor. docs/contracts.md explains each key.
id: acme-terms
contract:
  vendor: Acme AI
  reference: MSA-2026-014, 7.2 and Schedule B
  text: >-
    The Model shall achieve HumanEval pass@1 of at least 84%, as measured by the Customer each week under the
    protocol in Schedule B. The score falls short only if its 95% confidence interval lies wholly below 84%.
  may_test: true
  may_share: true
  share_only: with enough detail to replicate

  time_zone: America/New_York
  holidays: [US, 2027-11-26]   # federal holidays, and one more that the contract lists
  receipt: {email: when sent, courier: next business day, registered mail: 2 business days}

  renews: 2027-03-31
  renews_every: 12 months
  renewal_notice: 30 days before renewal

  breach_notice: 45 days from discovery
  cure: 30 days from receipt
  exit_window: 30 days from end of cure
  change_window: 5 business days from notice   # shorter than a week: record the vendor's notice when it comes
  exit_notice: 30 days
  refund: prorated

  fee: 20,000 USD a month
  month_result: mean
  credits: {below 84: 10%, below 80: 25%, below 70: 100%}
  credit_cap: 8% of the term
  claim: 7 days from month end
  misses: 2 in 3 months
  miss_notice: 7 days from month end

  retirement_notice: 6 months
  audits: once a calendar year
endpoint: acme
headline:
  sources: [https://acme.example/models/coder]
  model: Acme Coder
  benchmark: HumanEval
  cited: 84.0
pinned: {protocol: humaneval-greedy, at_least: 84.0}
