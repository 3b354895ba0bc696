from django.urls import path

from memoryhub.memory.views import automation, entries, files, overview, recall
from memoryhub.memory.wb_compat import urls as compat

app_name = "memory"
urlpatterns = [
    path("memory/", overview.index, name="index"),
    path("memory/recall/", recall.index, name="recall"),
    path("memory/recall/preview", recall.moved_preview, name="preview"),
    path("memory/recall/why", recall.why, name="why"),
    path("memory/recall/cases", recall.save_case, name="save_case"),
    path("memory/recall/cases/<int:id>/delete", recall.delete_case, name="delete_case"),
    path("memory/recall/evaluation", recall.evaluate, name="evaluation"),
    path("memory/receipts/<int:id>/", recall.moved_receipt, name="receipt"),
    path("memory/files/", files.index, name="files"),
    path("memory/files/show", files.show, name="file"),
    path("memory/files/save", files.save, name="save_file"),
    path("memory/files/trash", files.discard, name="trash_file"),
    path("memory/files/restore", files.restore, name="restore_file"),
    path("memory/files/cold", files.bring_back, name="bring_back"),
    path("memory/profile/", files.own_profile, name="profile"),
    path("memory/entries/add", entries.add, name="add"),
    path("memory/entries/act", entries.act, name="act"),
    path("memory/entries/pin", entries.pin, name="pin"),
    path("memory/entries/ids", entries.ids, name="ids"),
    path("memory/entries/<str:key>/", entries.detail, name="entry"),
    path("memory/proposals/<int:id>/keep-both", entries.keep_both, name="keep_both"),
    path("memory/automation/", automation.index, name="automation"),
    path("memory/automation/switches", automation.switch, name="switches"),
    path("memory/automation/sweep", automation.sweep_now, name="sweep"),
    path("memory/automation/shrink", automation.shrink, name="shrink"),
    path("memory/automation/cleanup", automation.clean_up, name="cleanup"),
    *compat.urlpatterns,
]
