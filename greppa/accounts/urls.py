"""allauth's pages are listed one by one, so that none takes a password without a limit on attempts."""

from allauth.account import views as allauth_views
from allauth.socialaccount import views as social_views
from allauth.socialaccount.providers.openid_connect import views as oidc_views
from django.urls import include, path, re_path

from greppa.accounts import views
from greppa.accounts.attempts import limit_attempts

_passwords = [
    path("change/", limit_attempts(allauth_views.password_change), name="account_change_password"),
    path("set/", views.set_password, name="account_set_password"),
    path(
        "reset/", limit_attempts(views.reset_password, account_field="email"), name="account_reset_password"
    ),
    path("reset/done/", allauth_views.password_reset_done, name="account_reset_password_done"),
    path(
        "reset/key/done/",
        allauth_views.password_reset_from_key_done,
        name="account_reset_password_from_key_done",
    ),
    re_path(
        r"^reset/key/(?P<uidb36>[0-9A-Za-z]+)-(?P<key>.+)/$",
        limit_attempts(allauth_views.password_reset_from_key),
        name="account_reset_password_from_key",
    ),
]

_oidc = [
    path("cancelled/", social_views.login_cancelled, name="socialaccount_login_cancelled"),
    path("error/", social_views.login_error, name="socialaccount_login_error"),
    path("<slug:provider_id>/login/", views.oidc_login, name="openid_connect_login"),
    path("<slug:provider_id>/login/callback/", oidc_views.callback, name="openid_connect_callback"),
]

urlpatterns = [
    path(
        "accounts/login/",
        limit_attempts(views.LoginView.as_view(), account_field="login"),
        name="account_login",
    ),
    path("accounts/logout/", allauth_views.logout, name="account_logout"),
    path("accounts/signup/", limit_attempts(allauth_views.signup), name="account_signup"),
    path("accounts/inactive/", allauth_views.account_inactive, name="account_inactive"),
    path("accounts/time-zone/", views.report_time_zone, name="time-zone"),
    path("accounts/password/", include(_passwords)),
    path("accounts/oidc/", include(_oidc)),
]
