# A worked example with a simulated support desk and a simulated judge: it needs no key. See docs/clauses.md.
version: 1
endpoints:
  current:
    api: command
    command: python3 desk.py current
    concurrency: 4
    facts: {region: eu}
  candidate:
    api: command
    command: python3 desk.py candidate
    concurrency: 4
    facts: {region: eu}
  judge:
    api: command
    command: python3 judge.py
    model: simulated-judge
    concurrency: 4
    judge: true
