"""Measurements of speed, memory and honesty. See docs/performance.md and docs/methods.md."""
