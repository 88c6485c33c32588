import os

from django.core.asgi import get_asgi_application
from django.utils.module_loading import import_string

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "greppa.settings")

# The first loads Django, which the second needs.
get_asgi_application()
application = import_string("greppa.routing.application")
