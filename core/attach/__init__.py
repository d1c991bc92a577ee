"""Attaching dopt to a host, for one run or for good, and checking that it works. The same for every host."""
