"""Reading a report as a browser would."""

from html.parser import HTMLParser

from markdown_it import MarkdownIt

_COLLECTED = ("h1", "h2", "h3", "h4", "h5", "a", "pre", "tr")


class Page(HTMLParser):
    def __init__(self, source, form="html"):
        super().__init__()
        self.tags, self._text, self._open, self._texts = [], "", [], []
        self.feed(
            source.partition("</style>")[2] if form == "html" else MarkdownIt().enable("table").render(source)
        )

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))
        if tag in ("td", "th"):
            self._text += " "
        if tag in _COLLECTED:
            self._open.append(len(self._text))

    def handle_endtag(self, tag):
        if tag in _COLLECTED:
            self._texts.append((tag, self._text[self._open.pop() :]))

    def handle_data(self, data):
        self._text += data

    @property
    def text(self):
        return " ".join(self._text.split())

    @property
    def rows(self):
        return [" ".join(row.split()) for row in self.texts_of("tr")]

    def texts_of(self, *tags):
        return [text for tag, text in self._texts if tag in tags]

    def between(self, start, end):
        return self.text.partition(start)[2].partition(end)[0]
