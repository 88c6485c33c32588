"""What one call to the model may see, and why."""
