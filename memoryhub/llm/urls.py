from django.urls import path

from . import views

app_name = "llm"
urlpatterns = [
    path("models/", views.index, name="index"),
    path("models/route", views.save_route, name="route"),
    path("models/agent", views.use_agent, name="agent"),
    path("models/consent", views.save_consent, name="consent"),
    path("models/provider", views.provider_form, name="provider"),
    path("models/providers/<str:name>/test", views.test_provider, name="test"),
    path("models/providers/<str:name>/remove", views.remove_provider, name="remove"),
]
