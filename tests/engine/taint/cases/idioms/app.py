import abc, asyncio, collections, contextlib, contextvars, dataclasses, functools, itertools, operator, os, textwrap, threading, typing
from concurrent.futures import ThreadPoolExecutor
from flask import request


def get():
    return request.args["a"]


class Builder:
    def __init__(self):
        self.parts = []

    def where(self, text):
        self.parts.append(text)
        return self

    def build(self):
        return " AND ".join(self.parts)


def fluent():
    os.system(Builder().where("a").where(get()).build())  # claim: command_injection
    os.system(Builder().where("a").build())


HANDLERS = {}


def handles(name):
    def register(function):
        HANDLERS[name] = function
        return function
    return register


@handles("a")
def registered(text):
    os.system(text)  # claim: command_injection


def dispatch():
    HANDLERS[request.args["kind"]](get())


class Lazy:
    def __init__(self, text):
        self._text = text

    @functools.cached_property
    def text(self):
        return self._text.strip()

    def __format__(self, specification):
        return self._text

    @classmethod
    def parse(cls, text):
        return cls(text)


@functools.lru_cache(maxsize=None)
def cached(text):
    return text


@contextlib.contextmanager
def holding(text):
    yield text


class Point(typing.NamedTuple):
    a: str
    b: str


@dataclasses.dataclass
class Job:
    name: str
    steps: list = dataclasses.field(default_factory=list)


def inner():
    yield get()


def outer():
    yield from inner()


CURRENT = contextvars.ContextVar("current")
LOCAL = threading.local()


def remember():
    CURRENT.set(get())
    LOCAL.name = get()


def recall():
    os.system(CURRENT.get())  # claim: command_injection
    os.system(LOCAL.name)  # claim: command_injection


class Failure(Exception):
    def __init__(self, detail):
        super().__init__("failed")
        self.detail = detail


class Settings(dict):
    pass


def features():
    a = get()
    os.system(Lazy.parse(a).text)  # claim: command_injection
    os.system(f"{Lazy(a)}")  # heuristic: command_injection
    os.system(cached(a))  # claim: command_injection
    os.system(cached("a"))
    with holding(a) as held:
        os.system(held)  # claim: command_injection
    os.system(Point("a", a)._asdict()["b"])  # claim: command_injection
    job = Job("a")
    job.steps.append(a)
    os.system(job.name)
    os.system(job.steps[0])  # claim: command_injection
    os.system(next(outer()))  # claim: command_injection
    os.system(operator.itemgetter("a")({"a": a}))  # heuristic: command_injection
    os.system(list(itertools.chain.from_iterable([[a]]))[0])  # claim: command_injection
    groups = collections.defaultdict(list)
    groups["a"].append(a)
    os.system(groups["a"][0])  # claim: command_injection
    first, *rest = ["a", a]
    os.system(first)
    os.system(rest[0])  # claim: command_injection
    os.system("%(a)s" % locals())  # claim: command_injection
    os.system(textwrap.dedent(f"ls {a}"))  # claim: command_injection
    os.system(bytes(a, "utf8").decode())  # claim: command_injection
    os.system("".join(reversed(a)))  # claim: command_injection
    os.system(dict(zip(["a"], [a]))["a"])  # claim: command_injection
    os.system(Settings(a=a)["a"])  # claim: command_injection
    os.system(sorted([a], key=len)[0])  # claim: command_injection
    with ThreadPoolExecutor() as pool:
        os.system(pool.submit(cached, a).result())  # claim: command_injection
    try:
        raise Failure(a)
    except Failure as failure:
        os.system(failure.detail)  # claim: command_injection
    try:
        raise ExceptionGroup("a", [ValueError(a)])
    except* ValueError as group:
        os.system(str(group.exceptions[0]))  # claim: command_injection
    match {"kind": "run", "text": a}:
        case {"kind": "run", "text": str(text)}:
            os.system(text)  # claim: command_injection
    match Job(a):
        case Job(name):
            os.system(name)  # claim: command_injection
    os.system(t"ls {a}".interpolations[0].value)  # claim: command_injection


class Store(typing.Protocol):
    def keep(self, text): ...


class Shell:
    def keep(self, text):
        os.system(text)  # claim: command_injection


def structural(store: Store):
    store.keep(get())


class Singleton:
    _one = None

    def __new__(cls):
        if cls._one is None:
            cls._one = super().__new__(cls)
        return cls._one

    def run[T](self, text: T):
        os.system(text)  # claim: command_injection


async def tasks():
    Singleton().run(get())
    async with asyncio.TaskGroup() as group:
        task = group.create_task(echo(get()))
    os.system(task.result())  # claim: command_injection
    os.system((await asyncio.gather(echo("a"), echo(get())))[0])


async def echo(text):
    return text


def settles(fields):
    values = dict(request.args.items())
    for key in values:
        if key in fields:
            values[key] = values[key].split(",")
        else:
            values[key] = values[key].copy()
    os.system(values["a"][0])  # claim: command_injection
