"""The number, choice or formula that a reply settles on."""

from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from driftwatch.reproduce.scorers.choice import read_choice
from driftwatch.reproduce.scorers.number import read_number
from tests.support.scoring import status_of

TREES = ("oak", "larch", "beech", "ash")

NUMBER_MARKS = [
    "#### {}",
    "####{}",
    "#### **${}**",
    "So 6 crates hold them. #### {}",
    "#### {} eggs",
    "$\\boxed{{{}}}$ eggs fill 6 crates.",
    "\\[ \\boxed{{n = {} \\text{{ eggs in 6 crates}}}} \\]",
    "**Final Answer:** {}",
    "### Final answer\n\n{}",
    "Final answer: they hold **{}** eggs in 6 crates.",
    "The final answer is ${}$. I hope it is correct.",
    "Answer: {}",
    "**Answer: {} eggs**",
    "The answer is {}.",
    "The answer is {} eggs, because 6 crates hold 8 each.",
    "The answer is {} eggs in all 6 crates.",
    "The answer is {} (6 crates of 8).",
    "The answer is {}, not 14.",
    "<answer>{}</answer>",
    "答案是{}。",
]
LATER_TALK = [
    "",
    "\n\nCheck: 48 / 8 = 6.",
    "\n(That is for all 6 crates.)",
    "\n\nLet me know if you need the figure for 7 crates!",
    "\n\nIf there were 7 crates, the answer would be 56.",
    "\n\nWith one more crate the answer would be 56 instead, had it been asked.",
    "\n\nA common wrong answer is 14.",
    "\n\nYou might think the answer is 14, but that adds.",
    "\n\nWait, let me check: 48 / 8 = 6. Yes.",
    "\n\nQuestion: Tom has 5 pens and loses 2. How many are left?\nAnswer: 5 - 2 = 3\n#### 3",
    "\n\nQ: What is 2 + 9?\nA: The answer is 11.",
    "\n\n**Problem 2:** What is 2 + 9?\n\\boxed{11}",
    "\n\nFor 7 crates the answer would be 56.",
    "\nUser: And twice that?\nAssistant: #### 96",
]


@pytest.mark.parametrize("mark", NUMBER_MARKS)
def test_a_marked_number_beats_later_talk(mark):
    replies = [f"6 crates of 8 make 6 * 8.\n{mark.format(48)}{later}" for later in LATER_TALK]
    assert [reply for reply in replies if getattr(read_number(reply), "value", None) != 48] == []


@pytest.mark.parametrize(
    ("reply", "number"),
    [
        ("#### 40\nWait, I forgot a crate.\n#### 48", 48),
        ("#### 40\nWait, that's wrong. With the sixth crate it is 48.", 48),
        ("\\boxed{40}\nOops, one more. The answer is 48.", 48),
        ("Step 1 gives \\boxed{6}. Therefore, the answer is 48.", 48),
        ("#### 48\nFor a single crate the answer is 8.", 48),
        ("#### Step 1: Count\nThere are 6.\n#### Step 2: Multiply\nThat makes 48.", 48),
        ("#### 1. Count\nThere are 6.\n#### 2. Multiply\nThat makes 48.", 48),
        ("Answer: 6 crates hold 8 each. So there are 48.", 48),
        ("Answer: 6 crates of 8, so 48 in all", 48),
        ("Answer: 6 * 7 = 42.\nThen 42 + 6 = 48.", 48),
        ("Answer: 6 * 8 = 48\n\nCheck: 48 / 8 = 6", 48),
        ("Answer:\n1. Count 6 crates.\n2. Multiply to get 48.", 48),
        ("Answer:\n6 crates\n8 eggs each\n6 * 8 = 48", 48),
        ("The answer is 6 * 8 = 48.", 48),
        ("The answer is not 14. It is 48.", 48),
        ("The answer is found in 2 steps. We get 48.", 48),
        ("If each of the 6 holds 8, the answer would be 48.", 48),
        ("She has 48. If there were 7 crates, the answer would be 56.", 48),
        ("She has **48 eggs** in her 6 crates.", 48),
        ("**Step 2:** multiply **6** by 8 = 48", 48),
        ("Question: How many crates?\nAnswer: 6\nQuestion: How many eggs?\nAnswer: 48", 48),
        (" 48\n\nQuestion: What is 2 + 9?\nAnswer: 11", 48),
        ("End with \\boxed{} as asked: \\boxed{48}", 48),
        ("#### 48\n\nTom has 5 pens and loses 2. How many are left?\n#### 3", 48),
        ("So she has 48.\n\nQuestion: What is 2 + 9?\nAnswer: 11", 48),
        ("#### 48\nTo verify, divide by 8. So the answer is 6 crates, as given.", 48),
        ("She has 48 eggs (6 crates x 8).", 48),
        ("#### 48 or 56", None),
        ("\\boxed{48\\sqrt{2}}", None),
        ("\\boxed{48\\pi}", None),
        ("\\boxed{\\frac{\\pi}{48}}", None),
        ("\\boxed{48^\\circ}", 48),
        ("\\boxed{2^{10}}", 1024),
        ("10³", 1000),
        ("#### 4:00 pm", 4),
        *((form, 1250000) for form in ("1 250 000", "1\u202f250\u202f000", "1'250'000", "1.250.000", "1_250_000")),
        *((f"\\boxed{{1{gap}250}}", 1250) for gap in ("\\,", "\\;", "\\ ", "~", "{,}", ",\\!", "\\text{,}", " ")),
        ("#### -1 250.5", "-1250.5"),
        ("Es sind 1.250,50 €", "1250.5"),
        ("#### 12,5", "12.5"),
        ("\\boxed{0{,}125}", "0.125"),
        ("Aus 12,75 folgt 2,125", "2.125"),
        ("In 2019 480 were sold", 480),
        ("She reads 2 300-page books, so 600", 600),
        ("x \\approx48", 48),
        ("It costs USD48", 48),
        *(
            (f"It gives 48 {unit}.", 48)
            for unit in ("g of H2O", "t CO₂", "kg of CO$_2$", "g \\text{CO}_{2}", "m2", "m²", "in Q4", "COVID-19 cases")
        ),
    ],
)
def test_the_number_that_a_reply_gives(reply, number):
    assert getattr(read_number(reply), "value", None) == (number and Fraction(number))


def test_the_item_s_own_question_is_found_among_repeated_examples():
    reply = "Question: What is 2 + 9?\n#### 11\n\nQuestion: How many eggs?\n#### 48\n\nQuestion: And 1 + 1?\n#### 2"
    assert read_number(reply, "How many eggs?").value == 48


@pytest.mark.parametrize(
    ("question", "expected", "status"),
    [("How many?", 1_500_000, "passed"), ("How many?", 1.5, "failed"), ("How many, in millions?", 1.5, "passed")],
)
def test_a_word_of_scale_counts(tmp_path, question, expected, status):
    assert status_of(tmp_path, "number", "#### 1.5 million", {"input": question, "expected": expected}) == status


@given(st.integers(-(10**12), 10**12), st.sampled_from([",", " ", "\u00a0", "\\,", ""]), st.sampled_from(NUMBER_MARKS))
def test_any_marked_number_is_read_back(number, separator, mark):
    assert read_number(mark.format(f"{number:,}".replace(",", separator)) + "\nCheck: 7 * 3").value == number


@pytest.mark.parametrize(
    "reply",
    [
        "Answer: not A but B",
        "Answer: Not (C), but (B).",
        "Answer: B, not C",
        "Answer: B rather than D",
        "Answer: it isn't C, it's B",
        "Answer: the needles rule out A, C and D, leaving B",
        "Answer: A and C are ruled out, so B",
        "Answer: neither A nor D fits, which leaves option B.",
        "Answer: having eliminated C, B remains",
        "Answer: C is wrong; B is right",
        "Answer: D fails in winter, so B.",
        "Answer: not oak but larch",
        "The answer is not C. It is B.",
        "The answer is clearly B.",
        "The answer is most likely option B.",
        "Answer: B\n\nIf it had to keep its leaves, the answer would be D.",
        "Answer: B\n\nThe answer would be A if acorns were meant.",
        "Answer: B\n\nFor a broadleaf the answer is C.",
        "The answer is B. Had the question asked for acorns, the correct answer would have been A.",
        "The answer is B. Otherwise the answer would be A.",
        "The answer is B. If the question meant acorns, the answer is A.",
        "The answer is B. The most tempting answer is C.",
        "The answer is B. An incorrect answer would be C.",
        "The answer is B. The second-best answer is C.",
        "The answer is B. Many students think the answer is C.",
        "The answer is B. Many people answer C.",
        "The answer is B. Why the answer is not C: it has leaves.",
        "The answer is B.\n\nWrong answer: C",
        "B\n\nA common wrong answer is C.",
        "It is B. If it had acorns, the answer would be A.",
        "My first answer was C. Final answer: B",
        "Answer: C\nWait, I made a mistake. It is B.",
        "Answer: C\n\nIt has needles, though. So the answer is B.",
        "The answer is (C).\nIf we look at the needles, the answer is (B).",
        "Answer: B\n\nQuestion: Which has acorns?\nA. oak\nB. fir\nAnswer: A",
        " B\n\nWhich of these is a fish?\nA. cod\nB. cow\nC. cat\nD. dog\nAnswer: A",
        "A conifer is wanted, and the tree that fits is B. larch.",
        "A tree with needles is needed, which points to B) larch",
        "The one with needles is given in option B.",
        "Option A has acorns and is wrong. The description matches choice B.",
        "Unlike option C, option B has needles.",
        "I would say the tree described is **B**.",
        "The tree that sheds its needles is the larch.",
        "The tree in question is B, larch.",
        "The tree in question is larch (option B), which sheds its needles.",
        "Option B fits the description.",
        "We can rule out A, C and D. That leaves B.",
        "A. oak: leaves\nC. beech: leaves\n\nThis leaves B.",
        "The answer is B. For a tree with acorns, the answer would be A.",
        "B is correct. Were it a broadleaf, the answer would be C.",
        "Answer: C? No, B.",
        "ANSWER - B",
        "Oak (A) has leaves, so the tree to plant is larch (B).",
        "Vitamin C is in its needles, and the tree is B.",
    ],
)
def test_the_choice_that_a_reply_settles_on(reply):
    assert read_choice(reply, TREES) == "B"


@pytest.mark.parametrize(
    "reply",
    [
        "Answer: not B",
        "Answer: either B or C",
        "Answer: B, C",
        "It could be option B or option C.",
        "Options B and C both fit.",
        "It is not option B.",
        "Option B is wrong.",
        "The tree is not larch.",
        "A common wrong answer is B.",
        "It needs vitamin B.",
        "We need a plan B.",
        "The field (B) doubles with the current.",
        "B = 2 * 7",
        "A 7% loan costs more.",
        "The answer is (B).\n\nThe answer is (None of these).",
        "It is nearest to (B), but far off. The answer is (Cannot be determined).",
    ],
)
def test_a_reply_that_settles_on_no_choice(reply):
    assert read_choice(reply, TREES) is None


def test_a_choice_s_words_keep_their_sign_and_may_say_none():
    assert read_choice("The answer is -30 J.", ("30 J", "-30 J")) == "B"
    assert read_choice("The answer is (none of the above).", ("30 J", "None of the above")) == "B"


@pytest.mark.parametrize(
    ("expected", "same", "other"),
    [
        (r"\frac{1}{3^{50}}", "3^{-50}", r"\frac{1}{3^{49}}"),
        (r"\frac{1}{25!}", r"\frac{1}{25 \cdot 24!}", r"\frac{1}{26!}"),
        ("0.0000004", r"4 \times 10^{-7}", "0.0000003"),
        ("0", "0.0", "0.0000001"),
        (r"6.6 \times 10^{-34}", r"66 \times 10^{-35}", r"6.6 \times 10^{-33}"),
        (r"1 + 2^{-70}", r"\frac{2^{70} + 1}{2^{70}}", r"1 + 2^{-71}"),
        ("e^{-50}", r"\frac{1}{e^{50}}", "e^{-60}"),
        ("(1, 5^{-30})", r"(1, \frac{1}{5^{30}})", "(1, 5^{-31})"),
        ("x = 2^{-60}", "2^{-60}", "x = 2^{-61}"),
        (r"\frac{1}{3}", "0.333333", "0.33"),
        (r"\sqrt{2} + \sqrt{3}", r"\sqrt{5 + 2\sqrt{6}}", r"\sqrt{5}"),
        (r"10\%", "10", "11"),
        (r"7:15 \text{ a.m.}", r"7\!:\!15\,\mathrm{AM}", r"7:15 \text{ p.m.}"),
        (r"\text{4:45 p.m.}", "16:45", "04:45 am"),
        (r"3 \text{ p.m.}", r"3:00 \text{ PM}", r"3 \text{ a.m.}"),
        ("6:20", "06:20", "3:10"),
        ("6:20", r"6:20 \text{ pm}", r"\frac{3}{10}"),
        ("3:4", "6:8", "4:3"),
        ("1:2:3", "1 : 2 : 3", "1:3:2"),
        ("2027-01-05", "2027-01-05", "2027-02-04"),
        ("1011_2", "1011", "1011_3"),
        ("52_8", "52_{8}", r"52 \text{ (base 10)}"),
        ("52_{8}", "52_8", r"52_{\text{ten}}"),
        (r"5 \text{ cm}", r"5 \text{ centimeters}", r"5 \text{ m}"),
        (r"15 \mbox{ cm}^2", r"15 \text{ square centimeters}", r"15 \text{ cm}^3"),
        (r"30^\circ", "30", r"30 \text{ radians}"),
        (r"5 \text{ million}", r"5\text{ million}", r"5 \text{ billion}"),
        (r"3 \text{ hours } 20 \text{ minutes}", r"3\text{ h } 20\text{ min}", r"3 \text{ hours } 40 \text{ minutes}"),
        (r"44 \text{ BC}", r"44 \text{ BCE}", r"44 \text{ AD}"),
        ("52", "52_{10}", "52_8"),
        (r"60 \text{ mph}", r"60 \text{ miles per hour}", r"60 \text{ km/h}"),
        (r"30^\circ\text{C}", r"30^\circ", r"30^\circ\text{F}"),
        (r"\$5", r"5 \text{ dollars}", r"5 \text{ cents}"),
        ("east", r"\text{East}", "seat"),
    ],
)
def test_only_the_same_value_is_equal(tmp_path, expected, same, other):
    replies = (f"Hence $\\boxed{{{answer}}}$." for answer in (same, other))
    assert [status_of(tmp_path, "math", reply, {"expected": expected}) for reply in replies] == ["passed", "failed"]


@pytest.mark.parametrize(
    ("expected", "reply", "status"),
    [
        ("5", r"So $\boxed{5}$. If n were odd, it would be $\boxed{6}$.", "passed"),
        ("5", "So $\\boxed{5}$.\n\nProblem: What is 3 + 3?\nSolution: $\\boxed{6}$", "passed"),
        ("5", "#### 5\nCheck: 5 + 1 = 6", "passed"),
        ("5", "The answer is $5$. A common wrong answer is $6$.", "passed"),
        ("4, 5", r"The roots are $\boxed{4}$ and $\boxed{5}$.", "passed"),
        ("5", r"\boxed 5", "passed"),
        ("7:15 a.m.", "The train leaves at 7:15 PM.", "failed"),
        ("7:15 a.m.", "The train leaves at 7:15 AM.", "passed"),
        ("52_8", "The answer is $52_{9}$.", "failed"),
    ],
)
def test_the_formula_that_a_reply_settles_on(tmp_path, expected, reply, status):
    assert status_of(tmp_path, "math", reply, {"expected": expected}) == status


def test_a_ratio_that_looks_like_a_time_is_a_ratio_where_one_is_asked_for(tmp_path):
    assert status_of(tmp_path, "math", r"\boxed{6:20}", {"input": "What ratio?", "expected": "3:10"}) == "passed"
