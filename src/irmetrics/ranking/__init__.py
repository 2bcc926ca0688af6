"""The join of a run with the judgments, which is all that a measure reads."""
