"""What is promised: integer types, operations, contracts, and the one kind of claim."""
