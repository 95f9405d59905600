from django.urls import path
from django.shortcuts import render
from django.contrib.auth.decorators import user_passes_test
from rest_framework import permissions
from rest_framework.response import Response
from rest_framework.views import APIView
@user_passes_test(lambda u: u.groups.filter(name="Customer").exists())
def g(request):  # route: user
    return render(request, "a.html")
class HasRole(permissions.BasePermission):
    def has_permission(self, request, view):
        return request.user.is_authenticated and request.user.role in view.allowed_roles
class H(APIView):
    permission_classes = [HasRole]
    allowed_roles = ["user", "admin"]
    def get(self, request):  # route: user
        return Response()
urlpatterns = [path("g", g), path("h", H.as_view())]
