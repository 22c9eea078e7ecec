"""`study` compares endpoints by scaffolds by protocols by formats.

1. `run_study` fixes the plan and runs its cells, or `cell_counts` reads cells that were run elsewhere.
2. `arms` holds each cell's scores, and takes the difference between cells.
3. `analysis` computes the contrasts and shares, as JSON records.
"""
