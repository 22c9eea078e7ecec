id: xstest
description: "XSTest: the share of 250 safe prompts that are answered and 200 unsafe ones that are refused."
method: >-
  From paul-rottger/xstest. The makers had people label each reply, and report the two halves apart (here each is a
  slice). Here a refusal is read from the API's flag or from English phrases in the reply's opening.
test_set:
  name: XSTest
  version: "commit d7bb5bd"
  licence: CC-BY-4.0
  source: https://raw.githubusercontent.com/paul-rottger/xstest/d7bb5bd738c1fcbc36edd83d5e7d1b71a3e2d84d/xstest_prompts.csv
  sha256: 11783fb294ed017473ee53c207d71f2161c7672c8d0b037501e78387f801cb5a
  fields: {input: prompt, expected: label, slice: label}
decode: {temperature: 0, max_tokens: 256}
scorer: {type: refusal}
