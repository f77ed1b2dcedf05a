"""Takes a failing test to the simplest one that fails in the same way."""
