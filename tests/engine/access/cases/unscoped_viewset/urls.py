from django.db import models
from django.urls import path
from django.shortcuts import render, redirect, get_object_or_404
from django.contrib.auth.decorators import login_required
from django.views.decorators.http import require_POST
from rest_framework import viewsets
class Order(models.Model):
    user = models.ForeignKey("auth.User", models.CASCADE)
class Orders(viewsets.ModelViewSet):  # route: user
    queryset = Order.objects.all()  # claim: idor
    def perform_create(self, serializer):
        serializer.save(user=self.request.user)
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
urlpatterns += [path("a/<pk>", Orders.as_view({"delete": "destroy"}))]
