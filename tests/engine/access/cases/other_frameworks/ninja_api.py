from django.urls import path
from ninja import NinjaAPI
from ninja.security import HttpBearer, django_auth_superuser


class Bearer(HttpBearer):
    def authenticate(self, request, token):
        return token if token == "x" else None


api = NinjaAPI(auth=Bearer())


@api.get("/stock")
def stock(request):  # route: user
    return []


@api.get("/prices", auth=None)
def prices(request):  # route: anonymous
    return []


@api.get("/costs", auth=django_auth_superuser)
def costs(request):  # route: privileged
    return []


urlpatterns = [path("api/", api.urls)]
