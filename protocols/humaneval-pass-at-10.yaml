id: humaneval-pass-at-10
description: HumanEval pass@10, estimated from 20 samples at temperature 0.8.
method: >-
  From openai/human-eval, with their unbiased estimator and top_p of 0.95. They drew 200 samples from a base model; here
  a chat model gives 20.
extends: humaneval-greedy
decode: {temperature: 0.8, top_p: 0.95}
attempts: {samples: 20, aggregation: pass@k, k: 10}
