"""The lab, where a solver finds its own evidence. `environment` holds the world, and `bench` is what a solver gets."""
