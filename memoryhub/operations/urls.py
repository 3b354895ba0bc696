from django.urls import path

from memoryhub.operations import views
from memoryhub.operations.workspaces import views as workspaces

app_name = "operations"
urlpatterns = [
    path("forget/", views.forget, name="forget"),
    path("forget/records/<int:erasure>/lift", views.lift, name="lift"),
    path("forget/retention", views.set_retention, name="retention"),
    path("workspaces/", workspaces.index, name="workspaces"),
    path("workspaces/<str:slug>/", workspaces.workspace, name="workspace"),
    path("workspaces/<str:slug>/name", workspaces.rename, name="rename_workspace"),
    path("workspaces/<str:slug>/recording", workspaces.set_recording, name="set_recording"),
    path("workspaces/<str:slug>/folder", workspaces.relink, name="relink_workspace"),
    path("workspaces/<str:slug>/merge", workspaces.merge, name="merge_workspace"),
    path("workspaces/<str:slug>/delete", workspaces.delete, name="delete_workspace"),
    path("metrics", views.metrics, name="metrics"),
]
