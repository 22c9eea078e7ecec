"""People in the loop: a blinded sample goes out as a spreadsheet, and its labels come back as adjudications."""
