"""Our tools over the Model Context Protocol."""
