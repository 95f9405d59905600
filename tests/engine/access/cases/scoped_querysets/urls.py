from django.db import models
from django.urls import path
from django.shortcuts import render, redirect, get_object_or_404
from django.contrib.auth.decorators import login_required
from django.views.decorators.http import require_POST
from rest_framework import generics, filters
class OrderQuerySet(models.QuerySet):
    def for_user(self, user):
        return self.filter(user=user)
class Order(models.Model):
    user = models.ForeignKey("auth.User", models.CASCADE)
    objects = OrderQuerySet.as_manager()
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
@login_required
def invoice(request, pk):  # route: user
    return render(request, "i.html", {"o": Order.objects.for_user(request.user).get(pk=pk)})
class StaffSeesAll(generics.RetrieveDestroyAPIView):  # route: user
    def get_queryset(self):
        if self.request.user.is_staff:
            return Order.objects.all()
        return Order.objects.filter(user=self.request.user)
class Swagger(generics.RetrieveDestroyAPIView):  # route: user
    def get_queryset(self):
        if getattr(self, "swagger_fake_view", False):
            return Order.objects.none()
        return Order.objects.filter(user=self.request.user)
class IsOwnerFilterBackend(filters.BaseFilterBackend):
    def filter_queryset(self, request, queryset, view):
        return queryset.filter(user=request.user)
class Filtered(generics.RetrieveDestroyAPIView):  # route: user
    queryset = Order.objects.all()
    filter_backends = [IsOwnerFilterBackend]
class Overridden(generics.RetrieveDestroyAPIView):  # route: user
    queryset = Order.objects.all()
    def filter_queryset(self, queryset):
        return queryset.filter(user=self.request.user)
urlpatterns += [path("d/<pk>", Overridden.as_view()), path("i/<pk>", invoice), path("a/<pk>", StaffSeesAll.as_view()), path("b/<pk>", Swagger.as_view()), path("c/<pk>", Filtered.as_view())]
