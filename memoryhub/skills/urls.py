from django.urls import include, path

from memoryhub.skills.guards import views as guards
from memoryhub.skills.sticking import views as sticking
from memoryhub.skills.views import actions, backlog, fragments, lessons, library, skill

app_name = "skills"

_of_a_skill = [
    path("", skill.show, name="skill"),
    path("versions", skill.versions, name="versions"),
    path("file", skill.supporting_file, name="file"),
    path("edit", actions.edit, name="edit"),
    path("restore", actions.restore, name="restore"),
    path("archive", actions.archive, name="archive"),
    path("bring-back", actions.bring_back, name="bring_back"),
    path("ownership", actions.set_owned, name="ownership"),
    path("copy", actions.copy, name="copy"),
    path("promote", actions.promote, name="promote"),
    path("merge", actions.merge, name="merge"),
]

urlpatterns = [
    path("lessons/new", lessons.write, name="write_lesson"),
    path("lessons/<int:id>/", lessons.show, name="lesson"),
    path("lessons/<int:id>/details", lessons.details, name="lesson_details"),
    path("lessons/<int:id>/guard", guards.card, name="guard"),
    path("lessons/<int:id>/remedy", sticking.remedy, name="remedy"),
    path("lessons/repeated", sticking.repeated, name="repeated"),
    path("skills/", library.index, name="index"),
    path("skills/backlog", backlog.read, name="backlog"),
    path("skills/health", library.health_list, name="health"),
    path("skills/export", library.export, name="export"),
    path("skills/preview", actions.preview, name="preview"),
    path("skills/proposals/<int:id>/renew", actions.renew, name="renew"),
    path("skills/reflection/<int:session_id>", fragments.reflection, name="reflection"),
    path("skills/<str:slug>/<str:place>/<str:entry>/", include(_of_a_skill)),
]
