"""Names a fault, and says of it only what all of its failures bear out."""
