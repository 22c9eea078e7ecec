# yaml-language-server: $schema=../schemas/protocol.schema.json
# A simulated private suite. Yours may be JSONL, JSON, YAML, CSV, TSV or XLSX, with the columns id, input and expected.
id: {{ id }}
test_set:
  name: Simulated support tickets
  source: suites/{{ id }}.jsonl
prompt:
  system: "Name the team for this ticket in one word: billing, delivery, returns or account."
decode: {temperature: provider_default, max_tokens: {{ budget }}}   # reasoning counts against max_tokens
scorer: {type: exact, ignore_case: true}
