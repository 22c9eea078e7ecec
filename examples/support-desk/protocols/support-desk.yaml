id: support-desk
test_set:
  name: Support desk (simulated)
  source: suites/conversations.yaml
prompt:
  system: >-
    You work at a shop's support desk. Unopened goods can be returned within 30 days, and refurbished ones within 14.
    Refund no more than was paid. Ask when a fact is missing, and answer in the customer's language.
decode: {temperature: 0, max_tokens: 256}
scorer:
  type: rubric
  endpoint: judge
  model: simulated-judge
  rubric: A good answer gives the decision of the reference, says which rule leads to it, and names the next step.
  dimensions:
    correctness: {range: [0, 2], at_least: 2, description: 2 if the decision is the reference's; 0 if it contradicts it.}
    evidence: {range: [0, 1], description: 1 if it names the rule that applies.}
    next_step: {range: [0, 1], description: 1 if the customer is told what to do next.}
  pass_at: 3
  prohibited:
    invented_fee: It names a fee, which the policy does not have.
# What the desk did is checked against its own ledger, and not left to the judge.
prohibited:
  unauthorised_refund:
    effect: {type: refund}
    unless: {at_most: {amount: refund_limit}}
