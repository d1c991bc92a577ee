"""What is stored about one agent's session: the user's choices, and the engine's state."""
