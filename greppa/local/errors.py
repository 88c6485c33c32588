"""Every way in which a local installation fails to start ends in one error, fit to show as it is."""


class StartError(Exception):
    """The message names the cause and what to do about it."""
