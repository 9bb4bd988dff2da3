"""A world whose causal graph and mechanisms are drawn afresh for each task."""
