from flask import Blueprint


class Versioned(Blueprint):
    def __init__(self, name, version):
        super().__init__(name, __name__, url_prefix="/v%d" % version)  # noqa: UP031

    def route(self, rule, **options):
        return super().route("/beta" + rule, **options)


def catalogue(name):
    blueprint = Blueprint(name, __name__)

    @blueprint.get("/all")
    def everything(): ...

    @blueprint.get("/{}/<key>".format(name))  # noqa: UP032
    def one(key): ...

    return blueprint


def section(name):
    return Blueprint(name, __name__, url_prefix=f"/{name}")


first, second = section("first"), section("second")
versioned = Versioned("versioned", 3)


@first.get("/a")
def in_first(): ...


@second.get("/b")
def in_second(): ...


@versioned.route("/c")
def in_versioned(): ...


def export(): ...


def init_app(app):
    for kind in ("csv", "json"):
        for period in ("day", "week"):
            app.add_url_rule(f"/export/{period}.{kind}", f"{kind}_{period}", export)
