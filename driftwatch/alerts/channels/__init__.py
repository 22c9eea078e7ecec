"""One module for each type of alert channel."""
