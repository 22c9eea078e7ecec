"""The parts that the HTTP APIs share. Start at `base_client.py`, which uses the others to make one call."""
