"""The database of what was measured: sqlmodel tables, blobs named by hash, a hash chain, and migrations.

`store.Store` opens it. Most other modules hold one or two tables with the queries on them.
"""
