"""The user's settings: the model of the config file, how the file is read, and the savings that can be switched."""
