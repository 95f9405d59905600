"""The routes of frameworks whose own ways to guard a route are not read, so that none counts as anonymous."""
