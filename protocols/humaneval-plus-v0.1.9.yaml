id: humaneval-plus-v0.1.9
description: HumanEval+ v0.1.9 pass@1, greedy and zero-shot. The revision that many cards cite.
method: >-
  From evalplus/humanevalplus_release. Results are compared with the canonical solution's on the base and the extra
  inputs. An input may take 2 seconds or four times what the canonical solution does, and a program 60 seconds in all.
extends: humaneval-greedy
test_set:
  name: HumanEval+
  version: 0.1.9
  licence: Apache-2.0
  source: https://raw.githubusercontent.com/evalplus/humanevalplus_release/1e96903185780a2659be407d0ecdc5650e3957e8/HumanEvalPlus.jsonl.gz
  sha256: e62f4130146963d969da64553f407a66e52d095adbfed4ee6733b4d59e14a3ed
scorer: {type: evalplus}
