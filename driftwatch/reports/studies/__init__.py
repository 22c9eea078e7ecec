"""The pages of `sensitivity` and `study`, in the look of the main report."""
