"""What every layer needs: errors, edits, classes, atomic files, fingerprints and summaries."""
