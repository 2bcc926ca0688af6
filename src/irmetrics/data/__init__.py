"""Checked judgments and runs, and their rules: order, repeats and padding."""
