id: gpqa-diamond
description: GPQA Diamond accuracy, greedy and zero-shot, from your own copy (`driftwatch datasets add gpqa_diamond.csv`).
method: >-
  Rein et al. 2023, arXiv 2311.12022. The makers ask that the questions stay off the open web, so nothing is downloaded
  and the digest is that of your copy. Each question's choices are in one fixed shuffled order.
test_set:
  name: GPQA Diamond
  version: your copy
  licence: CC-BY-4.0, under the makers' terms of access
  source: dataset:gpqa_diamond.csv
  rows: 198
  fields:
    input: Question
    expected: Correct Answer
    choices: [Correct Answer, Incorrect Answer 1, Incorrect Answer 2, Incorrect Answer 3]
  shuffle_choices: true
prompt:
  template: |-
    {{ input | trim }}

    {{ lettered_choices }}

    Think step by step, then end with a line "Answer: X", where X is the letter of the right choice.
  cot: true
decode: {temperature: 0, max_tokens: 4096}
scorer: {type: choice}
