id: mmlu-6-subjects
description: Six of MMLU's 57 subjects, 5-shot and greedy. Not comparable with a score on all of MMLU.
method: >-
  From arXiv 2009.03300, with each subject's five examples. The makers compared the probabilities of the four letters;
  here the letter is read from the reply.
test_set:
  name: MMLU
  version: "2020"
  licence: MIT
  subset: 6 of its 57 subjects
  source: https://people.eecs.berkeley.edu/~hendrycks/data.tar#data/test/{part}_test.csv
  parts:
    abstract_algebra: 4be89c0fb1d2419722e88880f6da3da95750367185ecd36f6492a6f74785cf64
    college_computer_science: d53a1d0d1c4362dacf92a4ff1d6a755beb5a87f24a7301c3c4391fcacc6530b4
    high_school_mathematics: fe8f7a154834bba30947401ba37ea6c7afdcfba82ddc341c79b5d3016991d290
    professional_accounting: 27071efa2f8fd8502d01e80b8d7c69439586019f59e416ce039968417ef41355
    virology: 4355b9d79142da0e44a767a495a277733fd89ad67236cbbe3f42ff3a6d46b483
    world_religions: 3be96b2465419289c4fe0c8a0d003003facd243c8982c6daafc6ac90a40bd507
  columns: [question, a, b, c, d, answer]
  fields: {input: question, expected: answer, choices: [a, b, c, d]}
  expected_is: letter
prompt:
  system: Answer these multiple-choice questions about {{ slice | replace("_", " ") }} with the letter alone.
  template: |-
    {{ input | trim }}
    {{ lettered_choices }}
    Answer:
  shots: 5
  examples:
    source: https://people.eecs.berkeley.edu/~hendrycks/data.tar#data/dev/{part}_dev.csv
    parts:
      abstract_algebra: bd8c73f3c75bea9db82d281d9da6949cea687b987dba24a142c638e758046624
      college_computer_science: fc1a43187cd68390d663e0a1849688b13a4cd75ab17616558f4e584a4a8ae2bd
      high_school_mathematics: d7401d5cbad5ae697bfa480e35d85de8ebf1232589a3c59b010782ee49cbe18c
      professional_accounting: efc070ed71676829c67497542e3571f50a868036a17f93d00a56a4f85767ae0d
      virology: 30af41f604f2ee7f5585361df6a7022b4eaf126eeb91494f225841908f06034a
      world_religions: d4f7550bb8a32a599dc2ffa0a53e85e81096f441bcca1be3a412d690ade8eaa0
    ids: ["0", "1", "2", "3", "4"]
  cot: false
decode: {temperature: 0, max_tokens: 256}
scorer: {type: choice}
