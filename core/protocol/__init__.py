"""What dopt tells the model: the rules of each reasoning tier, and the table of dopt's own tools."""
