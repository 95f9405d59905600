import os

from django import forms
from django.db import models
from django.http import HttpResponse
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
