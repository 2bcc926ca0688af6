"""The one pipeline: judgments and parts of a run in, values and diagnostics out."""
