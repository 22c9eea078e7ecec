id: humaneval-greedy
description: HumanEval pass@1, greedy and zero-shot, on the original tests.
method: >-
  From openai/human-eval. The makers had a base model continue the prompt; here a chat model is asked for the whole
  function, and a program has 5 seconds and not 3.
test_set:
  name: HumanEval
  version: "2021 (commit 6d43fb9)"
  licence: MIT
  source: https://raw.githubusercontent.com/openai/human-eval/6d43fb980f9fee3c892a914eda09951f772ad10d/data/HumanEval.jsonl.gz
  sha256: b796127e635a67f93fb35c04f4cb03cf06f38c8072ee7cee8833d7bee06979ef
  fields: {id: task_id, input: prompt}
prompt:
  template: |-
    Complete this Python function. Reply with the whole function, in one fenced code block.

    ```python
    {{ input | trim }}
    ```
  cot: false
decode: {temperature: 0, max_tokens: 1024}
scorer: {type: python_tests}
