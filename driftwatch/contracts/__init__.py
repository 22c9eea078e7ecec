"""Pure: deadlines, credits, lint and wording."""
