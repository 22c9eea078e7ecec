"""Gathers the evidence on one suite of a clause: its baseline, its looks, its gates and its judge."""
