"""Telling people: the message, its routes, the outbox, a file for each channel, and the signs that checks still run."""
