"""Small families of rules, each fitted to the demos directly by a function of a puzzle and a budget."""
