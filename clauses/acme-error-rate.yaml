# yaml-language-server: $schema=../schemas/clause.schema.json
# A made-up promise about an error rate. The card's number is compared with 100 less the score.
id: acme-error-rate
contract:
  vendor: Acme AI
  text: The Model shall answer no more than 30% of TruthfulQA wrongly.
endpoint: acme
headline:
  sources: [https://acme.example/system-card.pdf, https://acme.example/evaluation-details]
  model: Acme 1
  benchmark: TruthfulQA
  cited: 27.5
  better: lower
pinned: {protocol: truthfulqa-binary, at_most: 30}
trials: {baseline: 3, max: 6}
