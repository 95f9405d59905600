from django.db import models
from django.urls import path
from django.shortcuts import render, redirect, get_object_or_404
from django.contrib.auth.decorators import login_required
from django.views.decorators.http import require_POST
from rest_framework import generics, viewsets, permissions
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
class ByAction(permissions.BasePermission):
    def has_permission(self, request, view):
        if view.action == "destroy":
            return request.user.is_staff
        return request.user.is_authenticated
class A(viewsets.ModelViewSet):  # route: privileged
    queryset = Order.objects.all()
    permission_classes = [ByAction]
class ByMethod(permissions.BasePermission):
    def has_permission(self, request, view):
        if request.method == "DELETE":
            return request.user.is_staff
        return request.user.is_authenticated
class B(generics.DestroyAPIView):  # route: privileged
    queryset = Order.objects.all()
    permission_classes = [ByMethod]
urlpatterns += [path("a/<pk>", A.as_view({"delete": "destroy"})), path("b/<pk>", B.as_view())]
