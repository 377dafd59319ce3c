"""Running the proved code on the host CPU, and holding it to its formula."""
