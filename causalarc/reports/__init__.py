"""Tasks and scores, for people: in the terminal, as pictures and as pages."""
