id: humaneval-plus
description: HumanEval+ v0.1.10 pass@1, greedy and zero-shot.
method: >-
  From evalplus/humanevalplus_release. Results are compared with the canonical solution's on the base and the extra
  inputs. An input may take 2 seconds or four times what the canonical solution does, and a program 60 seconds in all.
extends: humaneval-greedy
test_set:
  name: HumanEval+
  version: 0.1.10
  licence: Apache-2.0
  source: https://raw.githubusercontent.com/evalplus/humanevalplus_release/200defce9e3429d28ca215b6dd061c0f7f31c18b/HumanEvalPlus.jsonl.gz
  sha256: 272720b90ac375502c8ed23cd791c2a93dfb22a911641a494da74a426c09f101
scorer: {type: evalplus}
