"""Least squares and ridge, from sums of products."""
