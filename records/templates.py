"""Message templates: literal text with `{name}` placeholders."""

import re

PLACEHOLDER = re.compile(r"\{([^{}]*)\}")


def literal_parts(template: str) -> list[str]:
    """The text around the placeholders: `got {x}.` gives `["got ", "."]`."""
    return PLACEHOLDER.split(template)[::2]


def placeholder_names(template: str) -> list[str]:
    return PLACEHOLDER.findall(template)


def has_text(template: str) -> bool:
    """Whether the template has a word of its own, beside its placeholders."""
    return bool(re.search(r"[^\W\d_]{2}", PLACEHOLDER.sub(" ", template)))


def skeleton(template: str) -> str:
    """The template without what a refactoring changes: placeholder names and white space."""
    return " ".join(PLACEHOLDER.sub("{}", template).split())
