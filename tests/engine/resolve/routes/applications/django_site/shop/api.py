from django.urls import path
from rest_framework import generics, mixins, routers, viewsets
from rest_framework.decorators import action, api_view
from rest_framework.permissions import IsAdminUser, IsAuthenticated
from rest_framework.views import APIView


@api_view(["GET", "POST"])
def ping(request): ...


class Report(APIView):
    def put(self, request): ...  # layers: permission:IsAdminUser


class Products(generics.ListCreateAPIView): ...


class Archiving:
    @action(detail=True, methods=["post"], permission_classes=[IsAuthenticated, IsAdminUser])
    def archive(self, request, pk): ...  # layers: permission:IsAuthenticated permission:IsAdminUser

    @archive.mapping.delete
    def restore(self, request, pk): ...  # layers: permission:IsAuthenticated permission:IsAdminUser


class Invoices(Archiving, viewsets.ModelViewSet):
    lookup_field = "number"
    lookup_value_regex = "[0-9]+"

    def destroy(self, request, number): ...

    @action(detail=False, url_path="most-recent", permission_classes=[])
    def recent(self, request): ...  # layers: permission:AllowAny


class Tags(mixins.ListModelMixin, viewsets.GenericViewSet):
    def retrieve(self, request, pk): ...


router = routers.DefaultRouter()
router.register(r"invoices", Invoices, basename="invoice")
others = routers.SimpleRouter()
others.register("labels", Tags, "label")
router.registry.extend(others.registry)
plain = routers.SimpleRouter(trailing_slash=False, use_regex_path=False)
plain.register("tags", Tags, basename="tag")

urlpatterns = [
    path("ping/", ping),
    path("report/", Report.as_view(permission_classes=[IsAdminUser])),
    path("products/", Products.as_view()),
    path("one/<number>/", Invoices.as_view({"get": "retrieve", "post": "destroy"})),
]
