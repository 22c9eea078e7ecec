"""Keeps the weekly job running: its schedule, heartbeat, freshness and metrics."""
