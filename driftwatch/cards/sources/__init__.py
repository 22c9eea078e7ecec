"""Fetches a card's bytes from a URL, the Hugging Face Hub, GitHub or a file.

`source_routes` picks the way, `card_client` makes the requests, and `archives/` lists earlier versions.
"""
