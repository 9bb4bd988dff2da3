"""From tasks to problems: which question, which demonstrations, and in what words."""
