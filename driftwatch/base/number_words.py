"""Finds and reads whole numbers that are written in English words."""

DIGIT_WORD = "(?:zero|one|two|three|four|five|six|seven|eight|nine)"
_BELOW_HUNDRED = (
    rf"(?:(?:twen|thir|for|fif|six|seven|eigh|nine)ty(?:[ -](?!zero){DIGIT_WORD}\b)?"
    rf"|(?:thir|four|fif|six|seven|eigh|nine)teen|ten|eleven|twelve|{DIGIT_WORD})"
)
NUMBER_IN_WORDS = rf"(?:(?:(?!zero){DIGIT_WORD} )?hundred(?:(?: and)? (?!zero){_BELOW_HUNDRED}\b)?|{_BELOW_HUNDRED})"
"""A pattern for the numbers from 0 to 999, in lower case. `read_number_words` reads all that it matches."""


def read_number_words(words: str) -> int:
    """Return the value of words such as "sixty-four". Raises ValueError if they are not one number."""
    from text_to_num import text2num

    return int(text2num(words.lower().replace(" and ", " "), "en"))  # text2num 2 takes no "and".
