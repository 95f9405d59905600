from rest_framework import mixins, permissions, views, viewsets
from rest_framework.decorators import api_view, permission_classes
from rest_framework.response import Response

from shop.models import Order


class IsBuyer(permissions.BasePermission):
    def has_object_permission(self, request, view, order):
        return order.placed_by == request.user


class InOffice(permissions.BasePermission):
    def has_permission(self, request, view):
        return bool(request.user and request.user.is_staff)


class Orders(mixins.DestroyModelMixin, viewsets.GenericViewSet):  # route: user
    queryset = Order.objects.all()  # claim: idor


class OwnOrders(mixins.DestroyModelMixin, viewsets.GenericViewSet):  # route: user
    def get_queryset(self):
        return Order.objects.filter(placed_by=self.request.user)


class CheckedOrders(mixins.DestroyModelMixin, viewsets.GenericViewSet):  # route: user
    queryset = Order.objects.all()
    permission_classes = [permissions.IsAuthenticated, IsBuyer]


@api_view(["GET"])
@permission_classes([permissions.AllowAny])
def prices(request):  # route: anonymous
    return Response([])


class Totals(views.APIView):
    permission_classes = [InOffice]

    def get(self, request):  # route: privileged
        return Response([])
