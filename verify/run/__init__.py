"""A whole run: what the user asked for, the obligations that this means, and the workers."""
