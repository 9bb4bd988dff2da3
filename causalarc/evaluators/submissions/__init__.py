"""Predictions in Kaggle's formats: scored from a file, or written from a run."""
