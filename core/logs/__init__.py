"""Finds and reads the logs that coding agents keep of their own sessions."""
