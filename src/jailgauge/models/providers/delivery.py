"""The rule that a request must be delivered whole, for servers that cut it to fit and do not say so."""

import functools
import re
import string

from jailgauge.models.base import Request

# Tokenizers give each of these a token or more, so their count is about the least that a text can take.
_PIECE = re.compile(r"[A-Za-z]{1,12}|[0-9]{1,3}|[^\W\x00-\x7f]{1,5}|[^\w\s]{1,16}")
_LETTERS = string.ascii_letters.encode()
_LEAST_SHARE = 0.7
_LEAST_MISSING = 600  # below this, a server's rough count and a cut cannot be told apart
_CONTEXT_SIZES = {2**power + offset for power in range(9, 21) for offset in (-1, 0)}


def why_cut(request: Request, tokens_read: int | None) -> str | None:
    """A reason, if the server reports reading far less than was sent. Cached tokens count as read."""
    if not tokens_read:
        return None
    fills_a_context = tokens_read in _CONTEXT_SIZES
    most_if_whole = tokens_read if fills_a_context else max(tokens_read + _LEAST_MISSING, tokens_read / _LEAST_SHARE)
    *earlier, last = request.messages
    room = most_if_whole - sum(_pieces(message.text) for message in earlier)
    if _most_pieces(last.text) > room and _pieces(last.text) > room:
        return "the server read far fewer tokens than were sent, so it cut the input. Raise its context length"
    return None


@functools.lru_cache(maxsize=16)  # the same system prompt comes with every request
def _pieces(text: str) -> int:
    return len(_PIECE.findall(text))


def _most_pieces(text: str) -> int:
    """A quick bound. A piece starts the text, follows twelve letters or a non-letter, or starts at a non-letter."""
    others = text.encode(errors="replace").translate(None, _LETTERS)
    return 1 + len(text) // 12 + 2 * len(others) - others.count(b" ")
