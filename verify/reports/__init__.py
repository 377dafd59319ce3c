"""Results, written for people and for other programs. A format is one module with a `write`."""

FORMATS = ("text", "json", "junit", "sarif", "github", "markdown", "html")
