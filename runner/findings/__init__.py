"""From numbers to sentences: answers about the scores, and checks on the data."""
