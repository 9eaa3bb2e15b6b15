"""Random forests on compiled trees."""
