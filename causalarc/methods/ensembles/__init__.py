"""Ensembles: a vote or a reflector chooses among the answers of several solvers, or of finished runs."""
