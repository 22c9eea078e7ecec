id: ifeval
description: IFEval prompt-level strict accuracy, greedy.
method: >-
  From google-research/google-research, arXiv 2311.07911. The checks are written anew, with another sentence splitter
  and language detector, so a few of the 541 prompts can be graded otherwise than by the makers' code.
test_set:
  name: IFEval
  version: "June 2024 (commit 26d8ccd)"
  licence: Apache-2.0
  source: https://raw.githubusercontent.com/google-research/google-research/26d8ccdab6fec61b5c83ad6327ea8bda9e580288/instruction_following_eval/data/input_data.jsonl
  sha256: 67ffeee0fcb87c317c5b08a2de85557b4a7e96ada6178aa645b4954fe4b53d49
  fields: {id: key, input: prompt}
decode: {temperature: 0, max_tokens: 2048}
scorer: {type: ifeval}
