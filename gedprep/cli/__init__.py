"""The command line: thin shells over the public functions. Modules here import nothing heavy."""
