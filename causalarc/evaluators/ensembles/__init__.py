"""Ensembles of finished runs, and what any ensemble's score is read beside."""
