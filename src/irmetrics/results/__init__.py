"""What an evaluation gives: values, diagnostics, groups, intervals and the stored form."""
