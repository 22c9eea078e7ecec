"""From a protocol and an endpoint to graded replies."""
