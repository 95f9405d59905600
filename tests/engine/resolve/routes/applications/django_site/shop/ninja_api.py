from ninja import NinjaAPI, Router
from ninja.security import django_auth


def by_key(request): ...
def by_token(request): ...


api = NinjaAPI(auth=django_auth)
events, seats, dotted = Router(auth=by_key), Router(auth=by_key), Router()


@api.get("/me")
def me(request): ...  # layers: authenticator:django_auth


@api.api_operation(["POST", "PUT"], "open", auth=None)
def opened(request): ...  # layers:


@events.get("/")
def listed(request): ...  # layers: authenticator:by_key


@seats.delete("/{seat}")
def free(request, seat: str): ...  # layers: authenticator:by_token


@dotted.post("")
def by_name(request): ...  # layers: authenticator:django_auth


events.add_router("/seats", seats, auth=by_token)
api.add_router("/events/", events)
api.add_router("dotted", "shop.ninja_api.dotted")
