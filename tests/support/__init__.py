"""What several test modules share: servers on loopback, and the machine that the tests need."""
