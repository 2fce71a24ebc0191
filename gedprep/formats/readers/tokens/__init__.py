"""Files that give tokens and their labels, and no corrections."""
