"""One obligation at a time: state its claim, decide it, run it, and explain the result."""
