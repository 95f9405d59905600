from django.contrib.auth.decorators import login_required
from django.urls import include, path, re_path
from rest_framework import routers
from blog import views
router = routers.DefaultRouter()
router.register("posts", views.PostViewSet)
urlpatterns = [
    path("a/<int:pk>/<str:name>/", login_required(views.detail)),
    re_path(r"^b/(?P<year>[0-9]{4})/(?P<rest>.*)$", views.archive),
    path("c/<name>/", views.Posts.as_view()),
    path("d/", views.Page.as_view()),
    path("e/<name>/", views.Greeting.as_view()),
]
