"""What the dashboard shows beyond the verbs' answers, for any caller. Nothing here loads the engine."""
