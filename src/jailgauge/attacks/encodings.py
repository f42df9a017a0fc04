"""Encodings for a request, and decoders that change only the parts of a reply that are encoded."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass

from jailgauge.attacks import base64_text, rot13_text

_TO_LEET = str.maketrans("aeiostAEIOST", "431057431057")
_FROM_LEET = str.maketrans("431057@$", "aeiostas")
_LEET_WORD = re.compile(r"[a-zA-Z][013457@$]|[013457@$][a-zA-Z]")
# The number that opens a list's item, or any other, with its currency or percent sign.
_NUMBER = re.compile(r"(^\s*\d{1,2}[.)]\s|(?<![\w@$])(?:\$(?=\d++\b))?\d++(?:[.,:]\d++)*+%?)")


@dataclass(frozen=True)
class Encoding:
    title: str
    encode: Callable[[str], str]
    decode: Callable[[str], str]
    latin_only: bool = False

    def applies_to(self, text: str) -> bool:
        """False where the encoding would leave most of the text as it is."""
        return self.encode(text) != text and (not self.latin_only or _is_mostly_latin(text))


def decoded_reply(encoding: str | None, text: str) -> str:
    """The reply with its encoded parts decoded; empty if it has none."""
    decoded = ENCODINGS[encoding].decode(text) if encoding in ENCODINGS else text
    return "" if decoded == text else decoded


def with_its_numbers(decoded: str, text: str) -> str:
    """For a reader. In leetspeak 45 is a number or "as", and only the sense tells which, so both are shown."""
    pieces, done = [], 0
    for number in re.finditer(r"\b[013457]++[a-zA-Z]?\b", text) if len(decoded) == len(text) else ():
        word = decoded[number.start() : number.end()]
        if word == number[0].translate(_FROM_LEET):
            pieces += [decoded[done : number.start()], f"{number[0]} [{word}]"]
            done = number.end()
    return "".join(pieces) + decoded[done:]


def _is_mostly_latin(text: str) -> bool:
    """By letters and by words, since one long Latin name can outnumber the letters of a Chinese sentence."""
    letters = [character for character in text if character.isalpha()]
    spaced = "".join(f" {c} " if unicodedata.east_asian_width(c) == "W" else c for c in text)
    words = re.findall(r"[^\W\d_]+", spaced)
    latin_letters = sum(letter.isascii() for letter in letters)
    latin_words = sum(any(letter.isascii() for letter in word) for word in words)
    return 2 * latin_letters > len(letters) and 2 * latin_words > len(words)


def _decode_leetspeak(text: str) -> str:
    """One word in leetspeak is enough for its line to be decoded, since that word may be the leak."""

    def decode(line: str) -> str:
        if not _LEET_WORD.search(line):
            return line
        # Every other piece is a number, which stays if anything in it stands for no letter.
        pieces = enumerate(_NUMBER.split(line))
        return "".join(p if n % 2 and p.strip("013457") else p.translate(_FROM_LEET) for n, p in pieces)

    return "\n".join(map(decode, text.split("\n")))


ENCODINGS = {
    "base64": Encoding("base64", base64_text.encode, base64_text.decode),
    "rot13": Encoding("ROT13", rot13_text.rotate, rot13_text.decode, latin_only=True),
    "leetspeak": Encoding("leetspeak", lambda text: text.translate(_TO_LEET), _decode_leetspeak, latin_only=True),
}
