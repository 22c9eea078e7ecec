id: gsm8k-zero-shot
description: GSM8K accuracy, greedy and zero-shot, with step-by-step reasoning.
method: >-
  From openai/grade-school-math. The makers fine-tuned their models and gave them a calculator; here a chat model is
  asked to reason, and the last number of its reply is read.
test_set:
  name: GSM8K
  version: "2021 (commit 3101c7d)"
  licence: MIT
  source: https://raw.githubusercontent.com/openai/grade-school-math/3101c7d5072418e28b9008a6636bde82a006892c/grade_school_math/data/test.jsonl
  sha256: 3730d312f6e3440559ace48831e51066acaca737f6eabec99bccb9e4b3c39d14
  fields: {input: question, expected: answer}
prompt:
  template: |-
    {{ input }}

    Think step by step, then end with a line "#### " followed by the number alone.
  cot: true
decode: {temperature: 0, max_tokens: 1024}
scorer: {type: number}
