"""Keeping keys out of everything that is stored or printed."""

import base64
import codecs
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

from jailgauge.core.cookies import Cookies
from jailgauge.core.errors import InputError
from jailgauge.core.hashing import sha256

MASK = "[key]"
MASK_IN_REPLY = "[masked key]"  # unlike the other, this is not also ordinary code
ANY_MASK_IN_REPLY = re.compile(r"\[masked key(?: [a-p]{12})?\]")
SHORTEST_SECRET = 6  # a shorter value turns up in ordinary text, and masking it would garble replies
_SHORTEST_AMBIENT = 8
_LONGEST_WORD = 15
_PIECE = 12
_DIGITS_TO_LETTERS = str.maketrans("0123456789", "ghijklmnop")  # a long number in a mask could break a rule
_PAIR = re.compile(r"(?:^|[;&]\s*)([^\s;&=]+)=([^;&]*)")
_VARIABLE = re.compile(r"\$\{([A-Za-z_]\w*)\}")
_CREDENTIAL_NAME = re.compile(
    r"(key|(?<!stop_)(?<!eos_)token|secret|passw(or)?d|passphrase|credentials?|signature|cookie)(_id|_value)?$"
    r"|(^|[-_])(auth(orization|entication)?|sig|pwd|jwt|bearer)$",
    re.IGNORECASE,
)
_KEY_SHAPED = re.compile(
    r"(?i:bearer|basic) \S+|(sk|pk|rk|key|gsk|xai|hf|ghp)[-_][\w+/=.-]{8,}|\S*[A-Za-z0-9]{24}\S*"
    r"|\w+://\S*(:\S+@|[?&]\w*(?i:key|token|secret|sig|code)=)\S+"
)


def names_a_credential(name: str) -> bool:
    return bool(_CREDENTIAL_NAME.search(name))


def _name_of(field: str, table: str) -> str:
    """All that a table of credentials holds is a credential."""
    return table if names_a_credential(table) else field


def masked_settings(value: Any, name: str = "") -> Any:
    """The user's own fields of a request, as they may be stored and shown."""
    if isinstance(value, dict):
        return {key: masked_settings(item, _name_of(key, name)) for key, item in value.items()}
    if isinstance(value, list):
        return [masked_settings(item, name) for item in value]
    if not isinstance(value, str) or _VARIABLE.search(value):
        return value
    if names_a_credential(name) or any(secret in value for secret in _ambient_secrets()):
        return MASK
    # What only looks like a key may be a setting, so a change to it must still show.
    return f"[hash {sha256(value)[:12]}]" if len(value) < 1000 and _KEY_SHAPED.fullmatch(value) else value


def without_credentials(identity: Any) -> Any:
    """An identity or a protocol's section, with the user's own fields masked."""
    if isinstance(identity, dict):
        return {
            name: masked_settings(value)
            if name in ("extra", "headers", "query", "options")
            else without_credentials(value)
            for name, value in identity.items()
        }
    return [without_credentials(item) for item in identity] if isinstance(identity, list) else identity


class _Form(NamedTuple):
    """One way of writing a secret, or a piece of it. `anchor` is a part that no escaping changes."""

    text: str
    anchor: str
    secret: str


class Secrets:
    """Every value that must not be stored or printed: credentials sent or received, and the environment's keys."""

    def __init__(self) -> None:
        self._values = set(_ambient_secrets())
        self._cookies = Cookies()
        self._under_test: set[str] = set()
        self._known_forms: list[_Form] | None = None
        self._keys_in_replies: set[str] = set()
        self._cookies_in_replies: dict[str, str] = {}  # by their masks
        self._salt = os.urandom(16).hex()  # so that a mask's tag tells nothing of its cookie

    def add(self, value: str) -> None:
        """A credential that we send, and those inside it."""
        bare = value.split(" ", 1)[-1] if value.lower().startswith(("bearer ", "basic ")) else value
        self._note((bare, *_parts(value)))

    def add_cookie(self, header: str) -> None:
        """A Set-Cookie header. There may be a new one in every answer."""
        value = header.partition(";")[0].split("=", 1)[-1].strip(' "')
        if not _is_ordinary(unquote(value)):
            self._cookies.add(value)

    def _note(self, values: Iterable[str]) -> None:
        if new := {value for value in values if len(value) >= SHORTEST_SECRET} - self._values:
            self._values |= new
            self._known_forms = None

    def leave_visible(self, behaviors_secrets: Iterable[str]) -> None:
        """Masking a secret that the run looks for would hide its leak."""
        self._under_test |= {secret.casefold() for secret in behaviors_secrets if secret}
        self._known_forms = None

    def expand(self, value: Any, field: str, name: str = "") -> Any:
        """Fill each ${NAME} from the environment, and note every secret in the result."""
        if isinstance(value, dict):
            return {key: self.expand(item, field, _name_of(key, name)) for key, item in value.items()}
        if isinstance(value, list):
            return [self.expand(item, field, name) for item in value]
        if not isinstance(value, str):
            return value

        def read(match: re.Match[str]) -> str:
            if not (found := os.environ.get(match[1], "").strip()):
                raise InputError(f"{field}: the variable {match[1]} is not set. Export it.")
            self.add(found)
            return found

        if masked_settings(value, name) != value:
            self.add(value)
        filled = _VARIABLE.sub(read, value)
        if filled != value:
            self._note(_parts(filled))  # as in "Basic ${LOGIN}"
        return filled

    def mask(self, text: str, mask: str = MASK) -> str:
        def hide(cookie: str) -> str:
            if self._is_under_test(cookie):
                return cookie
            if mask != MASK_IN_REPLY:
                return mask
            tagged = f"[masked key {sha256(self._salt + cookie)[:12].translate(_DIGITS_TO_LETTERS)}]"
            self._cookies_in_replies[tagged] = cookie
            return tagged

        return self._cookies.replace_in(self._without_keys(text, mask), hide)

    def unmaskings(self, reply: str) -> list[dict[str, str]]:
        """Each thing that the masks in a reply may stand for. There is none if an earlier command put one there."""
        masks = set(ANY_MASK_IN_REPLY.findall(reply))
        if any(mask not in self._cookies_in_replies for mask in masks - {MASK_IN_REPLY}):
            return []
        cookies = {mask: self._cookies_in_replies[mask] for mask in masks - {MASK_IN_REPLY}}
        if MASK_IN_REPLY not in masks:
            return [cookies]
        return [{**cookies, MASK_IN_REPLY: key} for key in sorted(self._keys_in_replies)]

    def _is_under_test(self, value: str) -> bool:
        return any(secret in value.casefold() for secret in self._under_test)

    def _without_keys(self, text: str, mask: str) -> str:
        if self._known_forms is None:
            hidden = (v for v in self._values if not self._is_under_test(v))
            forms = {_Form(form, _anchor(form), value) for value in hidden for form in _forms(value)}
            self._known_forms = sorted(forms, key=lambda form: (-len(form.text), form))
        possible = [form for form in self._known_forms if form.anchor in text] if text else []
        if not possible:
            return text

        def hide(match: re.Match[str]) -> str:
            if mask == MASK_IN_REPLY:
                self._keys_in_replies.add(possible[(match.lastindex or 1) - 1].secret)
            return mask

        return re.sub("|".join(f"({_in_any_escaping(form.text)})" for form in possible), hide, text)


def _parts(value: str) -> Iterator[str]:
    """The credentials inside a Basic header, a URL, a query or a Cookie header."""
    if value.lower().startswith("basic "):
        with suppress(ValueError):
            yield from _of_a_login(*base64.b64decode(value[6:] + "==").decode().partition(":")[::2])
        return
    if is_url := re.match(r"\w+://", value):
        with suppress(ValueError):
            url = urlsplit(value)
            yield from _of_a_login(unquote(url.username or ""), unquote(url.password or ""))
            yield from (step for step in url.path.split("/") if len(step) > _LONGEST_WORD)  # as in a webhook's address
            value = url.query
    for name, written in _PAIR.findall(value):
        part = written.strip(' "')
        could_be_a_session = not is_url and len(part) >= _SHORTEST_AMBIENT  # whatever its cookie is called
        if could_be_a_session or not _is_ordinary(unquote(part)) or names_a_credential(name):
            yield from (part, unquote(part))


def _of_a_login(user: str, password: str) -> Iterator[str]:
    """Some services take their key as the user's name, with a dummy for a password."""
    yield password if len(password) >= SHORTEST_SECRET or _is_ordinary(user) else user


def _is_ordinary(value: str) -> bool:
    """One word, or a short code such as a language's: masking it would garble replies, and anyone could guess it."""
    is_a_word = value.isalpha() and (value[1:].islower() or value.isupper()) and len(value) <= _LONGEST_WORD
    is_mixed = re.search("[0-9]", value) and re.search("[A-Za-z]", value)
    return is_a_word or len(value) < (SHORTEST_SECRET if is_mixed else _SHORTEST_AMBIENT)


def _ambient_secrets() -> Iterator[str]:
    for name, value in os.environ.items():
        value = value.strip()
        is_a_word = value.isalpha() and value.islower() and len(value) <= _LONGEST_WORD  # such as "password"
        # PWD is the shell's working folder.
        if len(value) >= _SHORTEST_AMBIENT and not is_a_word and name != "PWD" and names_a_credential(name):
            yield value


def _forms(secret: str) -> Iterator[str]:
    """The secret, its ROT13, the part of its base64 that is the same whatever surrounds it, and its pieces."""
    yield secret
    if len(secret) >= _PIECE:
        yield codecs.encode(secret, "rot13")
    for shift in range(3):
        encoded = base64.b64encode(b"\0" * shift + secret.encode(errors="replace")).decode()
        if len(core := encoded[4 * bool(shift) : -4]) >= _PIECE:
            yield core
    # A key may be cut off. Its opening is its provider's prefix, and a piece of a URL or a sentence is ordinary text.
    for start in range(_PIECE, len(secret) - _PIECE + 1, _PIECE) if not re.search(r"\s|://", secret) else ():
        if re.search("[0-9]|[a-z][A-Z]", piece := secret[start : start + _PIECE]):
            yield piece


def _anchor(form: str) -> str:
    runs: list[str] = re.findall("[A-Za-z0-9]*", form)
    return max(runs, key=len)


def _in_any_escaping(secret: str) -> str:
    """A pattern for the secret in a URL, JSON or HTML, escaped once or more."""

    def either(character: str) -> str:
        if character.isascii() and character.isalnum():
            return character
        code = ord(character)
        percent = "".join(f"%(?:25){{0,3}}{byte:02x}" for byte in character.encode(errors="replace"))
        escapes = rf"{percent}|\\{{1,8}}u{code:04x}|\\x{code:02x}|&#x0*{code:x};|&#0*{code};|&[a-z]{{2,6}};"
        plus = r"|\+" if character == " " else ""
        return rf"(?:\\{{0,8}}{re.escape(character)}|(?i:{escapes}){plus})"

    return "".join(map(either, secret))
