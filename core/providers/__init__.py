"""What each model's provider charges for its cache, and what it demands of a request."""
