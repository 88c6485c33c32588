from django.urls import path

from greppa.accounts.attempts import limit_attempts
from greppa.teams.views import account, setup

urlpatterns = [
    path("setup/", setup.first_account),
    path("setup/<str:secret>/", setup.first_account, name="setup"),
    path("settings/", limit_attempts(account.account), name="account"),
]
