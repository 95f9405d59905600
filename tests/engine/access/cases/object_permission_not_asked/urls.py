from django.db import models
from django.urls import path
from django.shortcuts import render, redirect, get_object_or_404
from django.contrib.auth.decorators import login_required
from django.views.decorators.http import require_POST
from rest_framework import viewsets, permissions
from rest_framework.decorators import action
from rest_framework.response import Response
from rest_framework.views import APIView
class Order(models.Model):
    user = models.ForeignKey("auth.User", models.CASCADE)
@login_required
def show(request, pk):  # route: user
    return render(request, "o.html", {"o": get_object_or_404(Order, pk=pk, user=request.user)})
@login_required
@require_POST
def remove(request, pk):  # route: user
    get_object_or_404(Order, pk=pk, user=request.user).delete()
    return redirect("/")
@login_required
@require_POST
def cancel(request, pk):  # route: user
    Order.objects.filter(pk=pk, user=request.user).update(status="cancelled")
    return redirect("/")
urlpatterns = [path("o/<pk>", show), path("o/<pk>/remove", remove), path("o/<pk>/cancel", cancel)]
class IsOwner(permissions.BasePermission):
    def has_object_permission(self, request, view, obj):
        return obj.user == request.user
class Plain(APIView):
    permission_classes = [permissions.IsAuthenticated, IsOwner]
    def delete(self, request, pk):  # route: user
        get_object_or_404(Order, pk=pk).delete()  # claim: idor
        return Response()
class Orders(viewsets.GenericViewSet):
    queryset = Order.objects.all()
    permission_classes = [permissions.IsAuthenticated, IsOwner]
    @action(detail=True, methods=["post"])
    def refund(self, request, pk=None):  # route: user
        order = Order.objects.get(pk=pk)  # claim: idor
        order.status = "refunded"
        order.save()
        return Response()
urlpatterns += [path("a/<pk>", Plain.as_view()), path("b/<pk>", Orders.as_view({"post": "refund"}))]
