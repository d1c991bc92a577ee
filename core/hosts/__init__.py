"""One folder for each coding agent, with all that is particular to it. `registry` lists them."""
