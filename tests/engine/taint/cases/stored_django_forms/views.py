import os

from django import forms
from django.conf import settings
from django.db import models
from django.http import HttpResponse, JsonResponse
from django.template.loader import render_to_string
from rest_framework import generics, serializers


class JobManager(models.Manager):
    def add(self, line):
        return self.create(by_manager=line)


class Job(models.Model):
    by_form = models.TextField()
    by_manager = models.TextField()
    objects = JobManager()


class Task(models.Model):
    line = models.TextField()
    hidden = models.TextField(editable=False)
    read_only = models.TextField()


class JobForm(forms.Form):
    line = forms.CharField()


class TaskSerializer(serializers.ModelSerializer):
    class Meta:
        model = Task
        fields = "__all__"
        extra_kwargs = {"read_only": {"read_only": True}}


class Tasks(generics.CreateAPIView):
    serializer_class = TaskSerializer


def add(request):
    form = JobForm(request.POST)
    if form.is_valid():
        Job.objects.create(by_form=form.cleaned_data["line"])
    Job.objects.add(request.POST["other"])
    return HttpResponse()


def run():
    job, task = Job.objects.get(), Task.objects.get()
    os.system(job.by_form)  # claim: command_injection
    os.system(job.by_manager)  # claim: command_injection
    os.system(task.line)  # claim: command_injection
    os.system(task.hidden)
    os.system(task.read_only)

class Book(models.Model):
    title = models.TextField()
    address = models.TextField()

    def heading(self):
        return render_to_string("heading.html", {"book": self})

    def card(self):
        return render_to_string("card.html", {"book": self})

    def absorb(self, other, names):
        for name in names:
            setattr(self, name, getattr(other, name))


class BookForm(forms.ModelForm):
    class Meta:
        model = Book
        fields = ("title",)


def edit(request):
    BookForm(request.POST, request.FILES).save()
    book = Book.objects.get()
    book.absorb(Book.objects.get(pk=2), settings.MERGED)
    os.system(book.address)  # heuristic: command_injection
    return JsonResponse({"heading": book.heading(), "card": book.card()})
