from django import forms
from django.http import JsonResponse
from django.shortcuts import get_object_or_404
from django.views.generic import ListView
from rest_framework import serializers, viewsets

from shop.models import Entry, Feed


def subscribe(request):
    given = request.POST
    Feed.objects.create(
        address=given["a"], kind=given["k"], slug=given["s"], port=given["p"], checked=given["c"]
    )
    Feed.objects.create(archive=request.FILES["archive"])
    return JsonResponse({})


def mirror(request, pk):
    feed = get_object_or_404(Feed, pk=pk)
    feed.mirror = request.POST["mirror"]
    feed.save()
    request.user.homepage = request.POST["homepage"]
    Entry.objects.filter(feed=feed).update(title=request.POST["title"])
    return JsonResponse({})


class EntryForm(forms.ModelForm):
    class Meta:
        model = Entry
        fields = ["body", "summary"]


def post(request):
    form = EntryForm(request.POST)
    if form.is_valid():
        form.save()
    return JsonResponse({})


class EntrySerializer(serializers.ModelSerializer):
    class Meta:
        model = Entry
        fields = ("layout", "secret")
        read_only_fields = ("secret",)


class Entries(viewsets.ModelViewSet):
    serializer_class = EntrySerializer


class Latest(ListView):
    model = Entry
