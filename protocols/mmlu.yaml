id: mmlu
description: All of MMLU, 5-shot and greedy, from your own copy (`driftwatch datasets add data.tar`).
method: >-
  From arXiv 2009.03300, with each subject's five examples. The makers compared the probabilities of the four letters;
  here the letter is read from the reply. Their archive has no version, so the digest is that of your copy.
extends: mmlu-6-subjects
test_set:
  version: "2020"
  source: dataset:{part}_test.csv
  rows: 14042
  parts: &subjects [
    abstract_algebra, anatomy, astronomy, business_ethics, clinical_knowledge, college_biology,
    college_chemistry, college_computer_science, college_mathematics, college_medicine, college_physics,
    computer_security, conceptual_physics, econometrics, electrical_engineering, elementary_mathematics,
    formal_logic, global_facts, high_school_biology, high_school_chemistry, high_school_computer_science,
    high_school_european_history, high_school_geography, high_school_government_and_politics,
    high_school_macroeconomics, high_school_mathematics, high_school_microeconomics, high_school_physics,
    high_school_psychology, high_school_statistics, high_school_us_history, high_school_world_history,
    human_aging, human_sexuality, international_law, jurisprudence, logical_fallacies, machine_learning,
    management, marketing, medical_genetics, miscellaneous, moral_disputes, moral_scenarios, nutrition,
    philosophy, prehistory, professional_accounting, professional_law, professional_medicine,
    professional_psychology, public_relations, security_studies, sociology, us_foreign_policy, virology,
    world_religions
  ]
prompt:
  examples:
    source: dataset:{part}_dev.csv
    parts: *subjects
