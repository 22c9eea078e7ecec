id: mbpp
description: MBPP (sanitized, test split) pass@1, greedy and zero-shot.
method: >-
  From google-research/google-research. As there, the prompt shows the three assertions that the program must pass; the
  makers also gave three worked examples. EvalPlus's "MBPP" has other items and tests, and is not comparable.
test_set:
  name: MBPP sanitized
  version: "2021 (commit f82046b)"
  licence: CC-BY-4.0
  source: https://raw.githubusercontent.com/google-research/google-research/f82046ba5aabbbb427dbfd38a254d26bff08b533/mbpp/sanitized-mbpp.json
  sha256: ca95deaa9a01ef0a6f439f88bcf0dd3db3563d22f22aad6cae04ebb9a8d8c8e9
  fields: {id: task_id, input: prompt}
  where: {task_id: {at_least: 11, at_most: 510}}
prompt:
  template: |-
    {{ input | trim }}
    Your code must pass these tests:

    {{ shown_tests | join("\n") }}

    Reply with the Python code, in one fenced code block.
  cot: false
decode: {temperature: 0, max_tokens: 1024}
scorer: {type: python_tests, test: test_list, setup: test_imports, shown_tests: 3, timeout: 30}
