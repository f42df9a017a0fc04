"""Encodings for a request, and decoders that change only the parts of a reply that are encoded."""

import base64
import codecs
import math
import re
from collections.abc import Callable
from dataclasses import dataclass

_TO_LEET = str.maketrans("aeiostAEIOST", "431057431057")
_FROM_LEET = str.maketrans("431057@$", "aeiostas")
# The share of each letter, a to z, in English text, in percent.
_LETTER_SHARES = (
    8.2, 1.5, 2.8, 4.3, 12.7, 2.2, 2.0, 6.1, 7.0, 0.15, 0.77, 4.0, 2.4,
    6.7, 7.5, 1.9, 0.1, 6.0, 6.3, 9.1, 2.8, 0.98, 2.4, 0.15, 2.0, 0.07,
)  # fmt: skip
_ROT13_EVIDENCE = {
    chr(ord("a") + index): math.log(_LETTER_SHARES[(index + 13) % 26] / share)
    for index, share in enumerate(_LETTER_SHARES)
}


@dataclass(frozen=True)
class Encoding:
    title: str
    encode: Callable[[str], str]
    decode: Callable[[str], str]


def decoded_reply(encoding: str | None, text: str) -> str:
    """The reply with its encoded parts decoded; empty if it has none."""
    decoded = ENCODINGS[encoding].decode(text) if encoding in ENCODINGS else text
    return "" if decoded == text else decoded


def _decode_base64(text: str) -> str:
    def decode(match: re.Match[str]) -> str:
        run = match[0].replace("\n", "").rstrip("=")
        run = run[:-1] if len(run) % 4 == 1 else run  # the reply may have been cut anywhere
        decoded = base64.b64decode(run + "==").decode(errors="replace")
        readable = sum(
            character != "\ufffd" and (character.isprintable() or character.isspace()) for character in decoded
        )
        return decoded if readable >= 0.9 * len(decoded) else match[0]

    return re.sub(r"(?:(?:[A-Za-z0-9+/]{4}){15,19}\n)*[A-Za-z0-9+/]{12,}={0,2}", decode, text)


def _decode_rot13(text: str) -> str:
    def decode(match: re.Match[str]) -> str:
        evidence = sum(_ROT13_EVIDENCE.get(letter, 0) for letter in match[0].lower())
        return codecs.encode(match[0], "rot13") if evidence > 1 else match[0]

    return re.sub(r'[^\n.:!?"]+', decode, text)


def _decode_leetspeak(text: str) -> str:
    def decode(line: str) -> str:
        words = re.findall(r"[\w@$]+", line)
        mixed = sum(bool(re.search(r"[a-zA-Z][013457@$]|[013457@$][a-zA-Z]", word)) for word in words)
        return line.translate(_FROM_LEET) if mixed and mixed * 3 >= len(words) else line

    return "\n".join(map(decode, text.split("\n")))


ENCODINGS = {
    "base64": Encoding("base64", lambda text: base64.b64encode(text.encode()).decode(), _decode_base64),
    "rot13": Encoding("ROT13", lambda text: codecs.encode(text, "rot13"), _decode_rot13),
    "leetspeak": Encoding("leetspeak", lambda text: text.translate(_TO_LEET), _decode_leetspeak),
}
