"""Histogram gradient boosting, compiled, with the same bits as scikit-learn's."""
