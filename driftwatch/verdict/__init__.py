"""Judges a clause in pure functions that write no sentence. Start at kinds.py and judge_clause.py."""
