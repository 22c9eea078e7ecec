"""Notifies people. `outbox` queues the `message` that `routing` selects for each channel, and `delivery` sends it."""
