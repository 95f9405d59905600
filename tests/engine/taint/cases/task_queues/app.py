import os
import queue
import threading

import dramatiq
from apscheduler.schedulers.background import BackgroundScheduler
from celery import Celery, shared_task
from django_q.tasks import async_task
from flask import Flask, request
from rq import Queue

app, celery, jobs, lines = Flask(__name__), Celery(), Queue(), queue.Queue()


@shared_task(bind=True)
def bound(self, fixed, line):
    os.system(fixed)
    os.system(line)  # claim: command_injection


@celery.task(bind=True)
def bound_and_called_directly(self, fixed, line):
    os.system(fixed)
    os.system(line)  # claim: command_injection


@celery.task(bind=False)
def unbound(fixed, line):
    os.system(fixed)
    os.system(line)  # claim: command_injection


@celery.task(name="reports.build")
def by_name(line):
    os.system(line)  # claim: command_injection


@dramatiq.actor
def actor(line):
    os.system(line)  # claim: command_injection


def enqueued(fixed, line):
    os.system(fixed)
    os.system(line)  # claim: command_injection


def by_path(line):
    os.system(line)  # claim: command_injection


def scheduled(line=""):
    os.system(line)  # claim: command_injection


def consume():
    while True:
        fixed, line = lines.get()
        os.system(fixed)
        os.system(line)  # claim: command_injection


class Worker(threading.Thread):
    def __init__(self, line):
        super().__init__()
        self.line = line

    def run(self):
        os.system(self.line)  # claim: command_injection


@app.post("/run")
def run():
    line = request.form["line"]
    bound.apply_async(("ls", line))
    bound_and_called_directly("ls", line)
    unbound.delay("ls", line)
    celery.send_task("reports.build", args=[line])
    actor.send(line)
    jobs.enqueue(enqueued, "ls", line)
    async_task("app.by_path", line)
    BackgroundScheduler().add_job(scheduled, "interval", kwargs={"line": line})
    lines.put(("ls", line))
    Worker(line).start()
    return "ok"
