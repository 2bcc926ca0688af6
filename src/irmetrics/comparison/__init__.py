"""Whether one system is better than another: tests, corrections and tables of systems."""
