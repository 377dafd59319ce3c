"""Evidence that the prover itself is right: checks of its rules, and planted faults."""
