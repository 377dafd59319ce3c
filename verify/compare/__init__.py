"""Which proved lowering is best: its size on each target, its speed, and libraries of the best."""
