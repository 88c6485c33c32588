import shutil

NAMES = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"]


def find_chromium():
    return next(filter(None, map(shutil.which, NAMES)), None)
