"""What passes between the evaluator and a solver. Nothing here can reach a task, and so an answer."""
