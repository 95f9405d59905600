"""The front end for page templates: Jinja, Django, Tornado and Bottle. Must not know any solver."""
