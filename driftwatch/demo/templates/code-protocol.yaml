# yaml-language-server: $schema=../schemas/protocol.schema.json
# A simulated stand-in for a public benchmark. `driftwatch protocols list` shows the real ones.
id: {{ id }}
test_set:
  name: Simulated coding questions
  source: suites/{{ id }}.jsonl
decode: {temperature: 0, max_tokens: {{ budget }}}   # `driftwatch doctor` says if an endpoint needs others
scorer: {type: number}
