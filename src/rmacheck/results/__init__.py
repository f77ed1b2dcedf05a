"""What a run leaves: its results, the findings drawn from them, and how they stand against expectations."""
