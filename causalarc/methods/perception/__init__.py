"""Two-stage perception: each picture is described alone, and a reasoner works from the words."""
