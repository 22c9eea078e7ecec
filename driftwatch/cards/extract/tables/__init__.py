"""Reads the scores in a table, whichever way round it is. `table_scores.read_tables` takes these steps:

1. `table_shape` separates score cells from lines of labels.
2. `axes` decides which lines name the models, and which the benchmarks.
3. `label_summaries` gathers the labels of each row and column, as parsed by `labels`.
4. `cell_scores` parses each cell.

`vocabulary` holds the words that these steps look for.
"""
