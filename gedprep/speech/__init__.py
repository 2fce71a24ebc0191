"""Word times and prosody from recordings. Importing this needs none of the `speech` extra; using it does."""
