"""The Python front end: text is parsed, read into `syntax`, and lowered. Must not know any solver."""
