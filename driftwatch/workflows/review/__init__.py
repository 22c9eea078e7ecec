"""Lets people check a scorer: a blinded sample goes out as a spreadsheet, and its labels come back in."""
