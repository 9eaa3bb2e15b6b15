"""scikit-learn's own fits, split by split."""
