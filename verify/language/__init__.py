"""What strategies and rewrites are written in. `verify` itself exports the public names."""
