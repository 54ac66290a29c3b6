"""Gets back what the user pasted from what Slack sends."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

Payload = Mapping[str, Any]

# Only Slack's own tokens: `Traced<...>` and `<module>` stay, also where they arrive unescaped.
_LINK = re.compile(r"<((?:[a-z][a-z+.-]{1,20}://|mailto:|tel:)[^\s<>|]+)(?:\|([^<>]*))?>")
_DATE = re.compile(r"<!date\^[^<>|]*\|([^<>]*)>")
_MENTION = re.compile(r"<(?:[@#][A-Z][A-Z0-9_]+|!(?:here|channel|everyone|subteam\^\w+))(?:\|[^<>]*)?> ?")
_FENCE = re.compile(r"```(?:(?:python|py|pytb|pycon|text|txt|bash|sh|shell|console|log)[ \r]*(?=\n))?")
_BOLD_LABEL = re.compile(r"^\*([^*\n]+)\*(?![^\s:])", re.MULTILINE)
_CODE_LINE = re.compile(r"^`([^`\n]+)`[ \r]*$", re.MULTILINE)
_QUOTE_MARK = re.compile(r"^> ?", re.MULTILINE)
_TYPOGRAPHY = str.maketrans({"‘": "'", "’": "'", "“": '"', "”": '"', "…": "...", "\xa0": " ", "\u200b": ""})
_CONTROLS = frozenset({"actions", "button", "image", "overflow", "static_select"})
_LINES_OF_RICH_TEXT = frozenset({"rich_text_section", "rich_text_preformatted", "rich_text_quote"})


def plain(mrkdwn: str) -> str:
    """Text without Slack's links, mentions, entities, code fences and smart quotes."""
    text = _LINK.sub(lambda link: link[2] or link[1], mrkdwn)
    text = _MENTION.sub("", _DATE.sub(r"\1", text))
    text = text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&").strip()
    # pytest marks single lines with ">", so only a text that is quoted throughout is unquoted.
    if all(line.startswith(">") for line in text.splitlines() if line.strip()):
        text = _QUOTE_MARK.sub("", text.removeprefix(">>>"))
    parts = _FENCE.split(text)
    parts[::2] = [_CODE_LINE.sub(r"\1", _BOLD_LABEL.sub(r"\1", prose)) for prose in parts[::2]]
    return _lines(*parts).translate(_TYPOGRAPHY)


def text_of(message: Payload) -> str:
    """All that a message says, in its text, its blocks and its attachments, and each thing once."""
    body = _once(_lines(*_texts(message.get("blocks"))), plain(message.get("text") or ""))
    return _lines(body, *map(_attachment_text, message.get("attachments") or ()))


def files_of(message: Payload) -> list[Payload]:
    """A forwarded message keeps its files inside an attachment."""
    holders = [message, *(message.get("attachments") or ())]
    return [file for holder in holders for file in holder.get("files") or ()]


def _attachment_text(attachment: Payload) -> str:
    fields = [field.get(key) for field in attachment.get("fields") or () for key in ("title", "value")]
    texts = [attachment.get("pretext"), attachment.get("title"), attachment.get("text"), *fields]
    blocks = _lines(*_texts([attachment.get("blocks"), attachment.get("message_blocks")]))
    shown = _once(blocks, _lines(*(plain(str(text)) for text in texts if text)))
    return _once(shown, plain(attachment.get("fallback") or ""))


def _texts(node: object) -> Iterator[str]:
    """Walks blocks of any type, since Slack keeps adding containers for the same few kinds of text."""
    if isinstance(node, list):
        for child in node:
            yield from _texts(child)
    elif isinstance(node, dict) and node.get("type") not in _CONTROLS:
        if node.get("type") in _LINES_OF_RICH_TEXT:
            yield "".join(map(_rich_text, node.get("elements") or ())).translate(_TYPOGRAPHY)
        elif isinstance(node.get("text"), str):
            yield plain(node["text"])
        else:
            yield from _texts(list(node.values()))


def _rich_text(element: Payload) -> str:
    if element.get("type") == "emoji":  # As in `x[:100:]`.
        return f":{element.get('name')}:"
    return str(element.get("text") or element.get("url") or "")


def _once(shown: str, fallback: str) -> str:
    """A fallback mostly repeats what is shown, but some bots put the error in only one of the two."""
    shown_words, fallback_words = (re.sub(r"[\W_]", "", text) for text in (shown, fallback))
    if shown_words in fallback_words:
        return fallback or shown
    return shown if fallback_words in shown_words else _lines(fallback, shown)


def _lines(*texts: str) -> str:
    return "\n".join(text.strip("\n").rstrip() for text in texts if text.strip())
