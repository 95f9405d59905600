import os

from flask import request

DEV_PASSWORD = 'Spring2031'
MAIL_PASSWORD = 'Autumn2032x'
JWT_KEY = 'Winter2033'


def backup(settings):
    name = request.args['name']
    if settings.commands_are_enabled and settings.user_is_an_administrator and name in settings.names:
        os.system('backup --password=Summer2034 ' + name)


def restore():
    os.system('restore ' + request.args['name'])


def evaluate():
    return eval(request.args['formula'])
