from django.urls import path

from memoryhub.knowledge.fixes import views as fixes
from memoryhub.knowledge.views import browsing

app_name = "knowledge"
urlpatterns = [
    path("knowledge/", browsing.index, name="index"),
    path("knowledge/<int:id>/", browsing.document, name="document"),
    path("knowledge/fixes/", fixes.index, name="fixes"),
    path("knowledge/fixes/<int:id>/dismiss", fixes.dismiss, name="dismiss_fix"),
    path("knowledge/semantic", browsing.semantic_progress, name="semantic"),
    path("knowledge/try-redaction", browsing.try_redaction, name="try_redaction"),
]
