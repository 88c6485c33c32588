"""What every app builds on. Nothing here knows of accounts, memory or chat."""
