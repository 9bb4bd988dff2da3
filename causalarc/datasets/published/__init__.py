"""The tasks and prompts that were published with the CausalARC paper."""
