"""Each thing that a user can ask of dopt, written once for the command line, /dopt, the dashboard and HTTP."""
