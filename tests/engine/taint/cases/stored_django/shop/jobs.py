import os
import pickle

import requests

from shop.models import Entry, Feed, Member, Other


def poll():
    for feed in Feed.objects.filter(kind="rss").order_by("id"):
        requests.get(feed.address)  # claim: ssrf
        requests.get(feed.mirror)  # claim: ssrf
        requests.get(feed.owner.homepage)  # claim: ssrf
        requests.get(feed.checked)  # heuristic: ssrf
        requests.get(feed.fixed)
        os.system(f"poll {feed.kind} {feed.slug} {feed.port}")


def another_model_with_the_same_field():
    requests.get(Other.objects.get().address)


def through_relations(pk):
    for feed in Member.objects.get(pk=pk).feeds.all():
        requests.get(feed.address)  # claim: ssrf
        for entry in feed.entry_set.all():
            os.system(entry.title)  # claim: command_injection


def projections():
    for address in Feed.objects.values_list("address", flat=True):
        requests.get(address)  # claim: ssrf
    for fixed, mirror in Feed.objects.values_list("fixed", "mirror"):
        requests.get(fixed)
        requests.get(mirror)  # claim: ssrf
    for row in Entry.objects.values("feed__address", "secret"):
        requests.get(row["feed__address"])  # claim: ssrf
        requests.get(row["secret"])


def newest():
    feed, _ = Feed.objects.get_or_create(pk=1)
    return feed


def from_a_helper():
    requests.get(newest().mirror)  # claim: ssrf


def fetch(entry):
    requests.get(entry.feed.address)  # claim: ssrf


def into_a_helper():
    fetch(Entry.objects.latest())


def uploaded_file():
    feed = Feed.objects.get(pk=1)
    pickle.loads(feed.archive.read())  # claim: unsafe_deserialization
    os.remove(feed.archive.path)
    with open(feed.archive.path) as file:
        exec(file.read())  # claim: code_injection
