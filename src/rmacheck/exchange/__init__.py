"""What the launcher and the ranks hand to each other."""
