import os
from celery import shared_task


@shared_task
def convert(name):
    os.system("convert " + name)  # claim: command_injection


@shared_task(bind=True)
def shrink(self, size, name):
    os.system("shrink " + size)
    os.system("shrink " + name)  # claim: command_injection
