"""A simulated vendor, the story played against it, and the example workspace that `init` writes."""
