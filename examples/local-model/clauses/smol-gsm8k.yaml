# The card, the model and the test set are real. There is no contract: the clause cites what the card says at the pin.
id: smol-gsm8k
contract:
  vendor: Hugging Face
endpoint: smol
headline:
  sources: [hf:HuggingFaceTB/SmolLM2-135M-Instruct]
  model: SmolLM2-135M-Instruct
  benchmark: GSM8K
pinned: {protocol: gsm8k-few}
private:
  - {protocol: capitals}
trials: {baseline: 2, check: 1, max: 2}
