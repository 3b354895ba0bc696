from django.urls import path

from memoryhub.dashboard.views import jobs, overview, search, sessions, settings

app_name = "dashboard"
urlpatterns = [
    path("", overview.index, name="overview"),
    path("healthz", overview.healthz),
    path("search/", search.index, name="search"),
    path("sessions/", sessions.index, name="sessions"),
    path("sessions/<int:id>/", sessions.detail, name="session"),
    path("sessions/<int:id>/events/<int:seq>", sessions.event, name="event"),
    path("jobs/", jobs.index, name="jobs"),
    path("jobs/retry", jobs.retry, name="retry"),
    path("settings/", settings.index, name="settings_index"),
    path("settings/<slug:plugin>/", settings.panel, name="settings"),
]
