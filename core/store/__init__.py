"""The SQLite store that sidecars, the command line and the dashboard share."""
