import shutil

# The headless shell opens a page in a fraction of the whole browser's time.
NAMES = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"]


def find_chromium():
    return next(filter(None, map(shutil.which, NAMES)), None)
