from django.urls import path

from memoryhub.review import views

app_name = "review"
urlpatterns = [
    path("inbox/", views.inbox, name="inbox"),
    path("inbox/proposals", views.proposals, name="proposals"),
    path("proposals/", views.proposals),
    path("inbox/decide", views.decide, name="decide"),
    path("inbox/preview", views.preview, name="preview"),
]
