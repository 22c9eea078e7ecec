"""Reads test sets: `rows.py` turns a file of any format into rows, and `item_reader.py` turns rows into items."""
