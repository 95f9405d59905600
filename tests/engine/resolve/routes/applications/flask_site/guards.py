from functools import wraps


def signed_in(view):
    @wraps(view)
    def checked(*given, **named):
        return view(*given, **named)

    return checked


def role(name):
    def decorate(view):
        return signed_in(view)

    return decorate
