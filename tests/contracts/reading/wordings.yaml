# Invented wordings, in the styles of English and American contracts. The answers are model-labelled.
# A text is a plain-text contract, and a table is one in a Word file.
- text: "4.1 Supplier warrants that, throughout the Term, the Model will attain a score of not less than eighty-four percent (84%) on the HumanEval benchmark (pass@1)."
  promises: ["HumanEval 84"]
- text: "The Model shall attain an accuracy of no less than eighty-six and four-tenths percent (86.4%) on MMLU (5-shot)."
  promises: ["MMLU 86.4"]
- text: "The Model shall achieve a GSM8K score of at least ninety-two point five percent."
  promises: ["GSM8K 92.5"]
- text: "The Model shall achieve a score of at least eighty-four (84) percent on HumanEval."
  promises: ["HumanEval 84"]
- text: "The Model shall achieve a score of at least 84 (eighty-four) per cent. on HumanEval."
  promises: ["HumanEval 84"]
- text: "The Model shall achieve a score on HumanEval equal to or greater than eighty-four (84)."
  promises: ["HumanEval 84"]
- text: "The Model shall achieve a score of at least eighty-four on HumanEval."
  promises: ["HumanEval 84"]
- text: "The Model shall achieve eighty-four and one-half percent on HumanEval."
  promises: ["HumanEval 84.5"]
- text: "1.1 \"Benchmark\" means the HumanEval benchmark published by OpenAI.\n\n1.2 \"Performance Threshold\" means a pass@1 score of eighty-four percent (84%).\n\n5.1 Supplier shall ensure that the Model meets or exceeds the Performance Threshold on the Benchmark at all times during the Term."
  promises: ["HumanEval 84"]
- text: "1.1 \"Minimum Score\" means 79.5%.\n\n6.2 The Model shall achieve at least the Minimum Score on MMLU-Pro."
  promises: ["MMLU-Pro 79.5"]
- text: "5.1 The Model shall score at least 84% on the Coding Benchmark and at least 88% on the Knowledge Benchmark.\n\n14.1 \"Coding Benchmark\" means HumanEval.\n\n14.2 \"Knowledge Benchmark\" means MMLU."
  promises: ["HumanEval 84", "MMLU 88"]
- text: "\"Accuracy Commitment\" means a score of not less than 90% on GSM8K.\n\nProvider shall meet the Accuracy Commitment."
  promises: ["GSM8K 90"]
- text: "7.2 Performance Warranty. Vendor represents and warrants that the Model:\n\n(a) conforms to the Documentation;\n\n(b) achieves, when tested by Customer:\n\n(i) on HumanEval, not less than 84%; and\n\n(ii) on GSM8K, not less than 91%; and\n\n(c) contains no Malicious Code."
  promises: ["HumanEval 84", "GSM8K 91"]
- text: "7.2 The Supplier shall ensure that the Model achieves the following minimum scores:\n7.2.1 HumanEval: 84;\n7.2.2 MMLU: 86; and\n7.2.3 GPQA Diamond: 59."
  promises: ["HumanEval 84", "MMLU 86", "GPQA Diamond 59"]
- text: "The Model shall achieve the following minimum scores:\n\n(a) HumanEval – 84;\n\n(b) MMLU – 86."
  promises: ["HumanEval 84", "MMLU 86"]
- text: "The Model's error rate on the following shall not exceed:\n\n(a) 5% on LibriSpeech; and\n\n(b) 12% on TruthfulQA."
  promises: ["LibriSpeech at most 5", "TruthfulQA at most 12"]
- text: "In no event shall the Model's score on MMLU fall below eighty percent (80%)."
  promises: ["MMLU 80"]
- text: "In no event shall the word error rate on LibriSpeech exceed four percent (4%)."
  promises: ["LibriSpeech at most 4"]
- text: "The hallucination rate on SimpleQA shall be less than or equal to 12%."
  promises: ["SimpleQA at most 12"]
- text: "The Model shall maintain a hallucination rate below 12% on SimpleQA."
  promises: ["SimpleQA at most 12"]
- text: "The Model shall score no worse than 84% on HumanEval, using a maximum of 1,024 output tokens."
  promises: ["HumanEval 84"]
- text: "Using a maximum of one attempt, the Model shall score 84% on HumanEval."
  promises: ["HumanEval 84"]
- text: "If the Model scores less than 84% on HumanEval (a \"Performance Failure\"), Customer may terminate this Agreement."
  promises: ["HumanEval 84"]
- text: "7.1 The Model shall score at least 84% on HumanEval.\n\n7.2 If the HumanEval score is at least 80% but below 84%, Supplier shall pay liquidated damages of $10,000."
  promises: ["HumanEval 84"]
- text: "7.1 The Model shall score at least 84% on HumanEval.\n\n7.3 By way of example only, if the Model scored 81% on HumanEval in March, the Fees for March would be reduced by 10%."
  promises: ["HumanEval 84"]
- text: "WHEREAS, Vendor has published a HumanEval score of 87.2% for the Model;\n\n3.1 The Model shall achieve a HumanEval score of at least 84%."
  promises: ["HumanEval 84"]
- text: "7.1 The Model shall score at least 84% on HumanEval.\n\n7.2 Supplier shall use commercially reasonable efforts to achieve a target of 90% on HumanEval, which is not a commitment."
  promises: ["HumanEval 84"]
- text: "Supplier warrants a SWE-bench Verified resolution rate of at least sixty-two percent (62%), subject to Section 9.3 and Clause 12.4(b)."
  promises: ["SWE-bench Verified 62"]
- text: "Subject to Clauses 9.3 and 12.4, the Model shall meet its published MMLU result."
  promises: ["MMLU without a number"]
- text: "Subject to paragraph 4.2 of Schedule 3, the Model shall meet its published MMLU result."
  promises: ["MMLU without a number"]
- text: "The Model shall achieve at least ninety-five percent (95%) of the MMLU score published in the Model Card."
  promises: ["MMLU without a number"]
- text: "The Model's MMLU score shall not decrease by more than two (2) percentage points from the Baseline of 86.4%."
  promises: ["MMLU 86.4"]
- text: "The Model shall achieve at least 84% on HumanEval in at least 90% of weekly tests."
  promises: ["HumanEval 84"]
- text: "In at least 90% of the monthly evaluations, the Model shall achieve 84% on HumanEval."
  promises: ["HumanEval 84"]
- text: "THE MODEL SHALL ACHIEVE A SCORE OF NOT LESS THAN EIGHTY-FOUR PERCENT (84%) ON HUMANEVAL."
  promises: ["HUMANEVAL 84"]
- text: "SUPPLIER DOES NOT WARRANT THAT THE MODEL WILL ACHIEVE 84% ON HUMANEVAL."
  promises: ["HUMANEVAL without a number"]
- text: "Any benchmark results, including the MMLU score of 86.4%, are provided for informational purposes only and do not constitute a warranty."
  promises: ["MMLU without a number"]
- text: "Without limiting the foregoing, and notwithstanding Section 8, Vendor guarantees 84% on HumanEval."
  promises: ["HumanEval 84"]
- text: "The Model shall achieve an F1 score of at least 0.82 on DROP."
  promises: ["DROP 0.82"]
- text: "The Model shall achieve at least .82 on DROP (F1 score)."
  promises: ["DROP 0.82"]
- text: "The Model shall score at least 8.5 out of 10 on MT-Bench."
  promises: ["MT-Bench 8.5"]
- text: "The Model shall score at least 8.5/10 on MT-Bench."
  promises: ["MT-Bench 8.5"]
- text: "The Model shall correctly solve at least 138 of the 164 problems in HumanEval."
  promises: ["HumanEval 84.14"]
- text: "The Model shall achieve a pass@1 rate ≥84% on HumanEval and ≥ 75% on MBPP."
  promises: ["HumanEval 84", "MBPP 75"]
- text: "The Model shall score at least 70% on AIME 2024 and at least 60% on AIME 2025."
  promises: ["AIME 2024 70", "AIME 2025 60"]
- text: "The Model shall score at least 78% on MATH-500, 5-shot, with 99.9% uptime and p95 latency of 2.5 seconds."
  promises: ["MATH-500 78"]
- text: "Section 7.2 is hereby amended by deleting \"eighty-four percent (84%)\" and inserting \"eighty-six percent (86%)\" as the minimum HumanEval score."
  promises: ["HumanEval 86"]
- text: "The Model shall achieve at least [84]% on HumanEval."
  promises: ["HumanEval 84"]
- text: "The Model shall achieve at least [●]% on HumanEval by Q3 2027."
  promises: ["HumanEval without a number"]
- text: "The Contractor shall deliver a model that meets or exceeds 85 percent accuracy on the Massive Multitask Language Understanding (MMLU) benchmark, IAW FAR 52.246-4."
  promises: ["MMLU 85"]
- text: "Supplier shall pay a fee of 1.5% per month on late amounts. The Model shall be tested on HumanEval monthly."
  promises: ["HumanEval without a number"]
- text: "The Model shall be evaluated on HumanEval. It shall be no lower than 84%."
  promises: ["HumanEval 84"]
- text: "(a) Coding. HumanEval pass@1 (0-shot): eighty-four percent (84%).\n\n(b) Reasoning. GPQA Diamond (0-shot CoT): fifty percent (50%)."
  promises: ["HumanEval 84", "GPQA Diamond 50"]
- text: "Schedule 2\n\nBenchmark            Metric      Minimum     Current\nHumanEval            pass@1      84.0%       87.2%\nMMLU                 5-shot      85.0%       86.4%\nGSM8K                8-shot      90.0%       92.0%\n"
  promises: ["HumanEval 84", "MMLU 85", "GSM8K 90"]
- text: "Schedule 2\n\nBenchmark\tPublished score\tCommitted score\nHumanEval\t87.2\t84\nMMLU\t86.4\t85\n"
  promises: ["HumanEval 84", "MMLU 85"]
- text: "| Benchmark | Published | Minimum |\n|---|---|---|\n| HumanEval | 87.2% | 84% |\n| MMLU | 86.4% | 85% |\n"
  promises: ["HumanEval 84", "MMLU 85"]
- text: "The Model shall achieve at least eighty-four percent (85%) on HumanEval."
  promises: ["HumanEval 85"]
- text: "8.3 HumanEval. The Model shall achieve at least eighty-four percent (84%).\n\n8.4 MMLU. The Model must score not less than 85%.\n\n8.5 Uptime. The Model shall achieve 99.9%."
  promises: ["HumanEval 84", "MMLU 85"]
- text: "Licensor covenants that the Software's mean accuracy on the MMLU-Pro dataset, averaged over five (5) runs, shall equal or exceed seventy-two and one-half percent (72.5%)."
  promises: ["MMLU-Pro 72.5"]
- text: "The Provider must ensure that the AI System scores 0.78 or better on GPQA."
  promises: ["GPQA 0.78"]
- text: "A “Performance Shortfall” occurs when the Model’s HumanEval score, measured over any rolling thirty (30) day period, is less than eighty-four percent (84%)."
  promises: ["HumanEval 84"]
- text: "Acceptance Criteria. The Deliverable shall be accepted only if it attains (x) 90% or more on GSM8K and (y) 70% or more on MBPP."
  promises: ["GSM8K 90", "MBPP 70"]
- text: "Vendor shall maintain (i) an MMLU score of not less than 86 and (ii) a TruthfulQA error rate of not more than 30%."
  promises: ["MMLU 86", "TruthfulQA at most 30"]
- text: "Vendor shall maintain a TruthfulQA error rate under 30% and an MMLU score above 86%."
  promises: ["TruthfulQA at most 30", "MMLU 86"]
- text: "ARTICLE IV\nPERFORMANCE STANDARDS\n\nSection 4.01  Minimum Performance.  The Model shall achieve\na score of at least eighty-four\n\n                 - 7 -\n\npercent (84%) on HumanEval."
  promises: ["HumanEval 84"]
- text: "4.1\tThe Model shall score at least 84% on HumanEval.\n4.2\tThe Model shall score at least 85% on MMLU."
  promises: ["HumanEval 84", "MMLU 85"]
- text: "The  Model  shall  achieve  a  score  of  at  least  84%  on\nHumanEval  throughout  the  Term  of  this  Agreement  and  any\nrenewal."
  promises: ["HumanEval 84"]
- text: "The Model shall achieve a score of at least 84% (eighty-four percent) on HumanEval."
  promises: ["HumanEval 84"]
- text: "The Model shall achieve the Baseline Score less two (2) percentage points on MMLU. “Baseline Score” means 86.4%."
  promises: ["MMLU 86.4"]
- text: "The Model shall achieve at least 95% of its published MMLU score of 86.4%."
  promises: ["MMLU 86.4"]
- text: "During the first twenty-four months the Model shall keep its published score on MMLU."
  promises: ["MMLU without a number"]
- text: "The Model shall be evaluated on 477 of the 500 problems of SWE-bench Verified, and shall resolve at least 62% of them."
  promises: ["SWE-bench Verified 62"]
- text: "Supplier makes no warranty as to performance other than that the Model shall score 84% on HumanEval."
  promises: ["HumanEval 84"]
- text: "Vendor does not warrant uninterrupted service, but warrants that the Model will score 84% on HumanEval."
  promises: ["HumanEval 84"]
- text: "The Model shall score between 84% and 100% on HumanEval."
  promises: ["HumanEval 84"]
- text: "Upon release of any Successor Model, such Successor Model shall score no lower than the greater of (a) 84% and (b) the score of its predecessor on HumanEval."
  promises: ["HumanEval 84"]
- text: "Fees are $0.50 per 1,000 tokens, increasing by 3.5% annually, provided that the Model maintains 84% on HumanEval."
  promises: ["HumanEval 84"]
- text: "Customer shall pay a bonus of 5% if the Model exceeds 90% on HumanEval.\n\nThe Model shall score at least 84% on HumanEval."
  promises: ["HumanEval 84"]
- text: "The Model shall achieve the following (each, a “Minimum Score”):\n\n• 84% on HumanEval\n• 85% on MMLU"
  promises: ["HumanEval 84", "MMLU 85"]
- text: "The Model shall, on the HumanEval benchmark (the “Benchmark”), score at least 84% (the “Threshold”). If the Model fails to meet the Threshold on the Benchmark, Customer may terminate."
  promises: ["HumanEval 84"]
- text: "Benchmark:      HumanEval\nMetric:         pass@1\nMinimum score:  84%\n"
  promises: ["HumanEval 84"]
- text: "The Model shall achieve a pass@1 of 84.0 percent or greater on HumanEval (164 problems, temperature 0.2, top-p 0.95)."
  promises: ["HumanEval 84"]
- text: "12.1 Benchmarking. Customer may benchmark the Fees against the market once every 24 months; if the Fees exceed the Benchmark by 5%, Supplier shall reduce them."
  promises: []
- text: "The Model shall score at least 84% on HumanEval, measured as set out in Schedule 2.1 (Testing), and Part 3.2 thereof."
  promises: ["HumanEval 84"]
- text: "The Model must get 84 % on HumanEval; 91.5 % on GSM8K; and 59 % on GPQA."
  promises: ["HumanEval 84", "GSM8K 91.5", "GPQA 59"]
- text: "+-----------+---------+\n| Benchmark | Minimum |\n+-----------+---------+\n| HumanEval | 84      |\n+-----------+---------+\n| MMLU      | 85      |\n+-----------+---------+"
  promises: ["HumanEval 84", "MMLU 85"]
- table:
    - ["Ref", "Service Level", "Measure", "Target", "Service Credit"]
    - ["SL-1", "Availability", "Monthly uptime", "99.9%", "5%"]
    - ["SL-2", "Coding accuracy", "HumanEval pass@1", "84%", "10%"]
    - ["SL-3", "Knowledge", "MMLU (5-shot)", "86%", "5%"]
  promises: ["HumanEval 84", "MMLU 86"]
- table:
    - ["No.", "Benchmark", "Weighting", "Expected Service Level", "Minimum Service Level"]
    - ["1.1", "HumanEval", "40%", "87%", "84%"]
    - ["1.2", "MMLU", "60%", "88%", "85%"]
  promises: ["HumanEval 84", "MMLU 85"]
- table:
    - ["No.", "Benchmark", "Weighting", "Service Level"]
    - ["1.1", "HumanEval", "40%", "84%"]
  promises: ["HumanEval 84"]
- table:
    - ["Benchmark", "HumanEval", "MMLU", "GSM8K"]
    - ["Published score", "87.2%", "86.4%", "92%"]
    - ["Minimum score", "84%", "85%", "90%"]
  promises: ["HumanEval 84", "MMLU 85", "GSM8K 90"]
- table:
    - ["Benchmark", "HumanEval"]
    - ["Metric", "pass@1"]
    - ["Minimum score", "eighty-four percent (84%)"]
    - ["Measured by", "Customer"]
  promises: ["HumanEval 84"]
- table:
    - ["Table 1: Performance Commitments"]
    - ["Benchmark", "Baseline (%)", "Floor (%)"]
    - ["HumanEval", "87", "84"]
    - ["MMLU", "86", "85"]
  promises: ["HumanEval 84", "MMLU 85"]
- table:
    - ["Benchmark", "Maximum error rate"]
    - ["LibriSpeech", "3.2%"]
  promises: ["LibriSpeech at most 3.2"]
- table:
    - ["Benchmark", "Max. output tokens", "Min. score"]
    - ["HumanEval", "512", "84"]
  promises: ["HumanEval 84"]
- table:
    - ["Benchmark", "Maximum attempts", "Required score"]
    - ["HumanEval", "1", "84%"]
  promises: ["HumanEval 84"]
- table:
    - ["Benchmark", "Commitment"]
    - ["HumanEval", "84"]
    - ["MMLU", "85"]
  promises: ["HumanEval 84", "MMLU 85"]
- table:
    - ["KPI", "Benchmark", "Target Performance Level", "Minor Failure", "Severe Failure"]
    - ["KPI 4", "HumanEval", "84%", "80% - 83.9%", "Below 80%"]
  promises: ["HumanEval 84"]
- table:
    - ["#", "Capability", "Test", "Acceptance threshold", "Remedy"]
    - ["1", "Code generation", "HumanEval (pass@1, 0-shot)", "≥ 84%", "10% credit"]
    - ["2", "Speech", "LibriSpeech WER", "≤ 3.2%", "5% credit"]
  promises: ["HumanEval 84", "LibriSpeech at most 3.2"]
- table:
    - ["Benchmark", "Score at Effective Date", "Score to be maintained"]
    - ["HumanEval", "87.2%", "84%"]
  promises: ["HumanEval 84"]
- table:
    - ["Benchmark", "Year 1", "Year 2"]
    - ["HumanEval", "84%", "86%"]
  promises: ["HumanEval 84"]
- table:
    - ["Metric", "Value"]
    - ["Uptime", "99.9%"]
    - ["HumanEval pass@1", "Not less than 84%"]
    - ["Latency (p95)", "2.5 s"]
  promises: ["HumanEval 84"]
- table:
    - ["HumanEval", "MMLU"]
    - ["84%", "85%"]
  promises: ["HumanEval 84", "MMLU 85"]
- table:
    - ["HumanEval score", "Service Credit"]
    - ["84% or more", "None"]
    - ["80% to 83.9%", "10%"]
    - ["Below 80%", "25%"]
  promises: ["HumanEval 84"]
- table:
    - ["Benchmark", "Shots", "Tolerance", "Vendor-reported", "Contractual minimum"]
    - ["MMLU", "5", "1.0", "86.4", "85.0"]
  promises: ["MMLU 85"]
- table:
    - ["7.1", "The Model shall score at least 84% on HumanEval."]
    - ["7.2", "The Model shall score at least 85% on MMLU."]
  promises: ["HumanEval 84", "MMLU 85"]
- table:
    - ["Benchmark", "Green", "Amber", "Red"]
    - ["HumanEval", ">= 84%", "80-84%", "< 80%"]
  promises: ["HumanEval 84"]
- table:
    - ["Benchmark", "Description", "Minimum"]
    - ["MMLU", "57 subjects, 14,042 questions", "85"]
    - ["GSM8K", "1,319 problems (v1.0)", "90"]
  promises: ["MMLU 85", "GSM8K 90"]
