"""Message templates: literal text with `{name}` placeholders."""

import re

PLACEHOLDER = re.compile(r"\{([^{}]*)\}")


def literal_parts(template: str) -> list[str]:
    """The text around the placeholders: `got {x}.` gives `["got ", "."]`."""
    return PLACEHOLDER.split(template)[::2]


def placeholder_names(template: str) -> list[str]:
    return PLACEHOLDER.findall(template)


def literal_length(template: str) -> int:
    return sum(len(part.strip()) for part in literal_parts(template))


def skeleton(template: str) -> str:
    """The template without what a refactoring changes: placeholder names and white space."""
    return " ".join(PLACEHOLDER.sub("{}", template).split())
