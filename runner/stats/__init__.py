"""Estimates, intervals and comparisons: numbers only."""
