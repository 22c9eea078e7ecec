# yaml-language-server: $schema=../schemas/clause.schema.json
# A made-up rating that no buyer can rerun. The card is watched, no endpoint is called, and the status is not_measured.
id: acme-rating
contract:
  vendor: Acme AI
  text: The Model holds a Codeforces rating of 2,029.
headline:
  sources: [https://acme.example/models/coder]
  model: Acme Coder
  benchmark: Codeforces
  cited: 2029
  scale: open
