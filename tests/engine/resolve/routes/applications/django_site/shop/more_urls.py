from django.urls import path

from . import views

PAGES = {"terms": views.terms, "privacy": views.privacy}
urlpatterns = [path(f"{name}/", view, name=name) for name, view in PAGES.items()]
