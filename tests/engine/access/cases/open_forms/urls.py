from django import forms
from django.contrib.auth.decorators import login_required
from django.db import models
from django.http import HttpResponse
from django.urls import path
from rest_framework import generics, permissions, serializers


class Profile(models.Model):
    city = models.TextField()
    is_moderator = models.BooleanField()


class EveryField(forms.ModelForm):
    class Meta:
        model = Profile
        fields = "__all__"  # claim: mass_assignment


class AllButPrivilege(serializers.ModelSerializer):
    class Meta:
        model = Profile
        fields = "__all__"
        read_only_fields = ["is_moderator"]


class AllButCity(serializers.ModelSerializer):
    class Meta:
        model = Profile
        exclude = ["city"]  # claim: mass_assignment


@login_required
def by_form(request):  # route: user
    form = EveryField(request.POST, instance=request.user.profile)
    if form.is_valid():
        form.save()
    return HttpResponse()


class Careful(generics.CreateAPIView):  # route: user
    permission_classes = [permissions.IsAuthenticated]
    serializer_class = AllButPrivilege


class Careless(generics.CreateAPIView):  # route: user
    permission_classes = [permissions.IsAuthenticated]
    serializer_class = AllButCity


def left_to_the_middleware(request):  # route: unknown
    return HttpResponse()


urlpatterns = [
    path("form", by_form),
    path("careful", Careful.as_view()),
    path("careless", Careless.as_view()),
    path("other", left_to_the_middleware),
]
