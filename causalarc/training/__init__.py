"""Fine-tuning, test-time training, and rewards."""
