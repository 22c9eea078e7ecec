import pytest

from driftwatch.cards.facets import read_facets

BEST_OF_3 = {"samples": 3, "aggregation": "best_of"}


@pytest.mark.parametrize(
    ("text", "facets"),
    [
        ("Greedy decoding.", {"greedy": True}),
        ("pass@1, greedy decoding, zero-shot", {"greedy": True, "shots": 0}),
        ("Best-of-three.", BEST_OF_3),
        ("best of 3", BEST_OF_3),
        ("Best‑of‑3 sampling", BEST_OF_3),
        ("Best of three attempts.", BEST_OF_3),
        ("best-of-n (n=3)", BEST_OF_3),
        ("best-of-N with N = 3", BEST_OF_3),
        ("The best of three sampled solutions is scored.", BEST_OF_3),
        ("We draw three samples per problem and keep the best.", BEST_OF_3),
        ("Highest score of 3 runs.", BEST_OF_3),
        ("Best-of-three instead of greedy decoding.", BEST_OF_3),
        ("Best-of-three sampling at temperature 0.8.", {**BEST_OF_3, "temperature": 0.8}),
        ("Averaged over five runs.", {"samples": 5, "aggregation": "mean"}),
        ("We sample 64 times and take the average.", {"samples": 64, "aggregation": "mean"}),
        ("avg@32", {"samples": 32, "aggregation": "mean"}),
        ("maj@8", {"samples": 8, "aggregation": "majority"}),
        ("Majority vote over 16 samples", {"samples": 16, "aggregation": "majority"}),
        ("self-consistency (k=40)", {"samples": 40, "aggregation": "majority"}),
        ("pass@10", {"samples": 10, "aggregation": "pass@k"}),
        ("pass@1", {}),
        ("maj@1", {}),
        ("five-shot with chain-of-thought", {"shots": 5, "cot": True}),
        ("0-shot, no CoT", {"shots": 0, "cot": False}),
        ("We do not use chain of thought.", {"cot": False}),
        ("3-5 shots", {}),
        ("few-shot", {}),
        ("We report both 0-shot and 5-shot scores.", {}),
        ("with and without tools", {}),
        ("T=0.2, top_p=0.95", {"temperature": 0.2, "top_p": 0.95}),
        ("The temperature is set to $0.6$.", {"temperature": 0.6}),
        ("at temperature zero", {"temperature": 0}),
        ("a temperature of 0.5-0.7", {}),
        ("No tools.", {"tools": False}),
        ("with search and code execution", {"tools": True}),
        ("max_new_tokens=1024", {"max_tokens": 1024}),
        ("a maximum generation length of 32,768 tokens", {"max_tokens": 32768}),
        ("an 8k output token length", {"max_tokens": 8000}),
        ("a context length of 128k tokens", {}),
        ("high reasoning effort", {"reasoning_effort": "high"}),
        ("enable_thinking=False", {"reasoning_effort": "non-thinking"}),
        ("with the OpenHands scaffold", {"scaffold": "OpenHands"}),
        ("evaluated on the validation split", {"test_set": "validation split"}),
        ("problems from 2024.10-2025.02", {"test_set": "2024.10-2025.02"}),
        ("rose from 70.1 to 85.1", {}),
        ('The system prompt is "Be exact".', {"system_prompt": "Be exact"}),
        ("without a system prompt", {"system_prompt": "none"}),
    ],
)
def test_exactly_what_is_stated(text, facets):
    assert read_facets(text) == facets
