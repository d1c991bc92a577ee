"""Edits a host's outgoing request, and nothing that the host keeps.

An adapter sends each request as a list of items. From those the editor learns what is new and what has gone, tells
the agent, and turns the agent's decisions into edits, which are stored and then repeated in every later request.
"""
