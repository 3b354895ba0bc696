from django.urls import include, path

from memoryhub.accounts.views import login
from memoryhub.api import api
from memoryhub.discovery import app_modules

urlpatterns = [
    path("login", login, name="login"),
    path("api/v1/", api.urls),
    *(path("", include(module)) for module in app_modules("urls").values()),
]

handler400 = "memoryhub.web.failures.bad_request"
handler404 = "memoryhub.web.failures.not_found"
handler500 = "memoryhub.web.failures.server_error"
