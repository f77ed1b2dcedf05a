"""Asks the library what its failures have in common, what they need, and what cures them."""
