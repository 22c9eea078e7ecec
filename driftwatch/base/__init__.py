"""What every layer needs: errors, text, files, HTTP, secrets, the clock and progress."""
