"""The tools that dopt gives the model."""
