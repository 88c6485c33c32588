"""Django looks for admin modules only at the top of each app."""

from greppa.teams import admin as teams_admin

__all__ = ["teams_admin"]
