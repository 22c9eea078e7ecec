"""The text that governs each score: cut into statements, each with what it is about and how far it reaches."""
