"""The web app in which workers correct transcripts and text, and its store."""
