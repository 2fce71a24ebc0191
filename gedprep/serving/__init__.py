"""A detector at work on essays and recordings: in the terminal, and over HTTP."""
