from django.urls import path

from memoryhub.workspaces import views

app_name = "workspaces"
urlpatterns = [
    path("account/tokens", views.new_token, name="new_token"),
    path("team/", views.index, name="team"),
    path("team/users", views.add_user, name="add_user"),
    path("team/users/<int:id>", views.change_user, name="change_user"),
    path("team/workspaces/<str:slug>/", views.workspace, name="workspace"),
    path("team/workspaces/<str:slug>/members", views.set_member, name="set_member"),
]
