"""The claim check: code finds the claims, a judge proposes a verdict, and code confirms it."""
