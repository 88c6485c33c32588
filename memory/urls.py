from django.urls import path

from memory.views import documents, scopes

app_name = "memory"
urlpatterns = [
    path("memory/", scopes.added, {"ref": "me"}, name="personal"),
    path("memory/<str:ref>/", scopes.added, name="scope"),
    path("memory/<str:ref>/chats/", scopes.from_chats, name="chats"),
    path("memory/<str:ref>/documents/<uuid:document_id>/", documents.show, name="document"),
    path("memory/<str:ref>/documents/<uuid:document_id>/edit/", documents.edit, name="edit"),
    path("memory/<str:ref>/documents/<uuid:document_id>/delete/", documents.delete, name="delete"),
]
