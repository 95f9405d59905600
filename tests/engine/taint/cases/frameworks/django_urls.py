from django.contrib.auth.decorators import login_required
from django.urls import path, re_path

import django_views

urlpatterns = [
    path("<int:number>/<name>/", login_required(django_views.routed)),
    re_path(r"^(?P<year>[0-9]{4})/$", django_views.Page.as_view()),
]
