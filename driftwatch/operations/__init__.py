"""Keeps the scheduled job running: its schedule, heartbeat, freshness and metrics."""
