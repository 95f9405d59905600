from django.urls import path
from rest_framework import permissions
from rest_framework.response import Response
from rest_framework.views import APIView


class ReadOnly(permissions.BasePermission):
    def has_permission(self, request, view):
        return request.method in permissions.SAFE_METHODS


class InGroup(permissions.IsAuthenticated):
    def has_permission(self, request, view):
        return super().has_permission(request, view) and request.user.groups.filter(name="a").exists()


class Member(permissions.IsAuthenticated):
    def has_permission(self, request, view):
        return super().has_permission(request, view)


class Either(APIView):
    permission_classes = [permissions.IsAdminUser | ReadOnly]

    def get(self, request):  # route: anonymous
        return Response()

    def post(self, request):  # route: privileged
        return Response()


class Both(APIView):
    permission_classes = (permissions.IsAuthenticated & InGroup,)

    def get(self, request):  # route: privileged
        return Response()


class Inherited(APIView):
    permission_classes = [Member]

    def get(self, request):  # route: user
        return Response()


class Writes(APIView):
    permission_classes = [permissions.IsAuthenticatedOrReadOnly]

    def get(self, request):  # route: anonymous
        return Response()

    def put(self, request):  # route: user
        return Response()


class Chosen(APIView):
    def get_permissions(self):
        if self.request.method == "GET":
            return [permissions.AllowAny()]
        return [permissions.IsAdminUser()]

    def delete(self, request):  # route: unknown
        return Response()


urlpatterns = [
    path("either", Either.as_view()),
    path("both", Both.as_view()),
    path("inherited", Inherited.as_view()),
    path("writes", Writes.as_view()),
    path("chosen", Chosen.as_view()),
]
