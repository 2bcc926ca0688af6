"""The names that ask for a measure, in our spelling and in other tools'."""
