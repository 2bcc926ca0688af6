"""The measures, a file a family. Each takes `Rankings` and gives a value for each query."""
