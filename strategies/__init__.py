"""The catalogue of lowerings, one file for each origin."""
