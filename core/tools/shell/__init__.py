"""Long-lived shells: bash and PowerShell behind one interface."""
