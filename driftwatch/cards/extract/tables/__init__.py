"""Reads the scores in a table, whichever way round it is. `table_scores.read_table` takes these steps:

1. `table_context` takes a default model and benchmark from the caption and headings.
2. `table_shape` separates score cells from lines of labels, after `stacked_rows` has split rows that hold several.
3. `axes` decides which lines name the models, and which the benchmarks.
4. `label_summaries` gathers the labels of each row and column, as parsed by `labels` and `setting_columns`.
5. `cell_scores` parses each cell, and `slots` shares out a label such as `EM / F1` among a cell's scores.

`vocabulary` holds the words that these steps look for.
"""
