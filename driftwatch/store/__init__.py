"""What was measured: sqlmodel tables, blobs named by hash, and their migrations."""
