id: gsm8k-8-shot
description: GSM8K accuracy, greedy, with eight worked examples.
method: >-
  From openai/grade-school-math. The examples are the first eight of the training set, as earlier turns. Many cards use
  the eight that Wei et al. 2022 wrote, or draw theirs at random.
extends: gsm8k-zero-shot
prompt:
  shots: 8
  examples:
    source: https://raw.githubusercontent.com/openai/grade-school-math/3101c7d5072418e28b9008a6636bde82a006892c/grade_school_math/data/train.jsonl
    sha256:
      - 17f347dc51477c50d4efb83959dbb7c56297aba886e5544ee2aaed3024813465  # the whole file
      - 03a8e89683ff5335dd79e1d8468ede692f263b4de113e59025833eeadc0f05a9  # its first 200 lines
    ids: ["0", "1", "2", "3", "4", "5", "6", "7"]
