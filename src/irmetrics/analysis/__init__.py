"""Questions beside a score: why, which threshold, how sure, and how alike."""
