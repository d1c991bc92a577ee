"""The savings that act on a result as it arrives."""
