id: math-500
description: MATH-500 accuracy, greedy and zero-shot, with step-by-step reasoning.
method: >-
  The 500 problems of MATH in openai/prm800k. Answers are compared by math-verify 0.9.0, and not by the makers' own
  grader.
test_set:
  name: MATH-500
  version: "2023 (commit 7ecc794)"
  licence: MIT
  source: https://media.githubusercontent.com/media/openai/prm800k/7ecc794703b2877f63226f2477a49b34f9b25163/prm800k/math_splits/test.jsonl
  sha256: 35dc41080a3680858b27fa7e0533d2d547825316fc5dafe5d316f4ccc5a06132
  fields: {id: unique_id, input: problem, expected: answer, slice: subject}
prompt:
  template: |-
    {{ input }}

    Think step by step, and put your final answer in \boxed{}.
  cot: true
decode: {temperature: 0, max_tokens: 4096}
scorer: {type: math}
