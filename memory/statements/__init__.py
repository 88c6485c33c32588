"""What a sentence says of its speaker, read by rules. Pure: no Django, and no model calls."""
