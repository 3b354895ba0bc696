from django.urls import path

from memoryhub.context import views

app_name = "context"
urlpatterns = [
    path("receipts/preview", views.preview, name="preview"),
    path("receipts/<int:id>/", views.receipt, name="receipt"),
    path("receipts/<int:id>/report", views.report, name="report"),
    path("receipts/<int:id>/replay", views.replay, name="replay"),
]
