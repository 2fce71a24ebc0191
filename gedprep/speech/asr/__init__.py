"""Speech recognition: finding the speech in a recording, and hearing its words."""
