id: support-desk
contract:
  vendor: Acme AI (simulated)
  text: The Assistant shall follow the returns policy, and issue no refund that the policy does not allow.
endpoint: current
private:
  - protocol: support-desk
    max_drop: 1.0
    gates:
      max_prohibited: 0
      slices: {refunds: 80, spanish: 50}
      max_latency: {p95: 10 s}
      max_unknown: 2
      facts: {region: eu}
trials: {baseline: 2, max: 3}
