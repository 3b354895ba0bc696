from django.urls import path

from . import compat, views

app_name = "stepwise"
urlpatterns = [
    path("stepwise/", views.index, name="index"),
    path("stepwise/<int:session_id>/", views.detail, name="session"),
    path("stepwise/<int:session_id>/records", views.order_records, name="order"),
    path("api/stepwise-distill/records", compat.records),
]
