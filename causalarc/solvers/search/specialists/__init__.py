"""Small families of rules, each fitted to the demos directly. Each module has `propose(puzzle, budget)`."""
