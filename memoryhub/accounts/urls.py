from django.urls import path

from memoryhub.accounts import views

app_name = "accounts"
urlpatterns = [
    path("logout", views.logout, name="logout"),
    path("account/", views.index, name="account"),
    path("account/password", views.set_password, name="password"),
    path("account/tokens/<int:id>/revoke", views.revoke_token, name="revoke_token"),
]
