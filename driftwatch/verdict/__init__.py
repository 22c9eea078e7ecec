"""Pure: a clause and its evidence in, a status and findings out."""
