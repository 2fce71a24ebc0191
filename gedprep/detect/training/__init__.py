"""From labelled tables to a model folder."""
