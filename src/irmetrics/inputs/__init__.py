"""From every form of judgments and run to `Rankings`."""
