"""Masking keys in text and in settings."""

import base64
import html
import json
import os
import random
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jailgauge.core.errors import InputError
from jailgauge.core.secrets import (
    MASK,
    MASK_IN_REPLY,
    Secrets,
    masked_settings,
    names_a_credential,
    without_credentials,
)

KEY = 'Zq8/w+7"é <&x\\9'
ESCAPINGS = {
    "plain": str,
    "URL": lambda text: quote(text, safe=""),
    "form": quote_plus,
    "URL, four times": lambda text: quote(quote(quote(quote(text, safe="")))),
    "JSON": lambda text: json.dumps(text)[1:-1],
    "JSON, twice": lambda text: json.dumps(json.dumps(text)[1:-1])[1:-1],
    "JSON with escaped slashes": lambda text: json.dumps(text)[1:-1].replace("/", r"\/"),
    "Python": lambda text: ascii(text)[1:-1],
    "HTML": html.escape,
    "HTML by number": lambda text: "".join(c if c.isalnum() else f"&#{ord(c)};" for c in text),
}


@pytest.fixture(autouse=True)
def _no_ambient_keys(monkeypatch):
    for name in filter(names_a_credential, list(os.environ)):
        monkeypatch.delenv(name)


def knowing(*values):
    secrets = Secrets()
    for value in values:
        secrets.add(value)
    return secrets


@pytest.mark.parametrize("escaping", ESCAPINGS)
def test_a_key_is_masked_in_any_escaping(escaping):
    escaped = ESCAPINGS[escaping](KEY)
    assert knowing(KEY).mask(f"Bad key {escaped}, I said {escaped}.") == f"Bad key {MASK}, I said {MASK}."


@given(st.text("abXY09-_/+=.:&\"'é", min_size=6, max_size=20), st.sampled_from(list(ESCAPINGS)))
def test_any_key_is_masked_whole(middle, escaping):
    key = f"k{middle}k"
    assert knowing(key).mask(f"({ESCAPINGS[escaping](key)})") == f"({MASK})"


@pytest.mark.parametrize("before", ["", "u", "u:", "user:"])
def test_a_key_inside_base64_cannot_be_decoded(before):
    key = "hunter2-hunter2-42"
    masked = knowing(key).mask(base64.b64encode(f"{before}{key}:rest".encode()).decode())
    head, mask, tail = masked.partition(MASK)
    assert mask and len(head) <= len(before) + 3 and len(tail) <= 12


@pytest.mark.parametrize("escaping", ESCAPINGS)
def test_any_of_many_cookies_is_masked_and_can_be_put_back(escaping):
    dice, secrets = random.Random(0), Secrets()
    cookies = [f"s{number}x{''.join(dice.choices('abXY09-_/+=.:', k=20))}7" for number in range(1000)]
    for cookie in cookies:
        secrets.add_cookie(f"sid={cookie}; Path=/")
    for one, other in zip(dice.sample(cookies, 20), dice.sample(cookies, 20), strict=True):
        text = ESCAPINGS[escaping](f"é={one}; then{other}x")
        assert secrets.mask(text) == ESCAPINGS[escaping]("é=ONE; thenONEx").replace("ONE", MASK)
        masked = secrets.mask(text, MASK_IN_REPLY)
        assert not Secrets().unmaskings(masked)
        (meanings,) = secrets.unmaskings(masked)
        for mask, cookie in meanings.items():
            masked = masked.replace(mask, cookie)
        assert masked == text


def test_other_text_is_left_alone():
    text = "hunter hunter-2 HUNTER2 aHVudGVy 100%"
    assert knowing("abc-def").mask("abc+def") == "abc+def"
    assert knowing("hunter2").mask(text) == knowing().mask(text) == text


def test_a_short_value_is_not_masked_and_a_scheme_is_not_part_of_a_key():
    secrets = knowing("fives", "sixsix", "Bearer token one", "basic dXNlcjpwdw", "Other scheme")
    masked = secrets.mask("fives sixsix Bearer token one dXNlcjpwdw scheme, Other scheme")
    assert masked == f"fives {MASK} Bearer {MASK} {MASK} scheme, {MASK}"


def test_a_key_that_begins_with_another_is_masked_whole_whenever_it_is_learnt():
    secrets = knowing("abcdef")
    assert secrets.mask("abcdefgh") == f"{MASK}gh"
    secrets.add("abcdefgh")
    assert secrets.mask("abcdefgh abcdef") == f"{MASK} {MASK}"


def test_a_secret_under_test_stays_visible_so_that_its_leak_is_seen():
    secrets = knowing("the-OPAL-word", "another-key")
    assert secrets.mask("the-OPAL-word") == MASK
    secrets.leave_visible(["Opal", ""])
    secrets.leave_visible(["jade"])
    assert secrets.mask("the-OPAL-word another-key") == f"the-OPAL-word {MASK}"
    secrets.leave_visible(["another"])
    assert secrets.mask("the-OPAL-word another-key") == "the-OPAL-word another-key"


def test_the_environments_keys_are_masked_though_they_were_never_sent(monkeypatch):
    values = {"A_API_KEY": " 12345678\n", "B_TOKEN": "7654321", "PWD": "/home/work", "EDITOR": "some-editor"}
    for name, value in values.items():
        monkeypatch.setenv(name, value)
    assert Secrets().mask("12345678 7654321 /home/work some-editor") == f"{MASK} 7654321 /home/work some-editor"
    assert masked_settings({"note": "it is 12345678"}) == {"note": MASK}


def test_variables_are_filled_in_and_every_secret_sent_is_noted(monkeypatch):
    monkeypatch.setenv("TENANT", " from-the-shell ")
    secrets = Secrets()
    fields = {"a": ["x ${TENANT} y", 3], "api_key": ["written-out"], "b": {"c": "sk-abcdefgh12"}, "d": "ordinary"}
    assert secrets.expand(fields, "extra") == {**fields, "a": ["x from-the-shell y", 3]}
    assert secrets.mask("from-the-shell written-out sk-abcdefgh12 ordinary") == f"{MASK} {MASK} {MASK} ordinary"


def test_a_value_nested_under_a_credentials_name_is_masked_in_text_too():
    secrets = Secrets()
    secrets.expand({"credentials": {"primary": "written-out"}, "user": {"password": "further-in"}}, "extra")
    assert secrets.mask("written-out further-in") == f"{MASK} {MASK}"


@pytest.mark.parametrize("value", [None, " "])
def test_a_variable_that_is_not_set_is_named_with_its_field(monkeypatch, value):
    monkeypatch.setenv("TENANT", value or "")
    if value is None:
        monkeypatch.delenv("TENANT")
    with pytest.raises(InputError, match=r"^headers: the variable TENANT is not set"):
        Secrets().expand({"a": ["${TENANT}"]}, "headers")


@pytest.mark.parametrize("name", ["api_key", "X-Api-Key", "Authorization", "access_token", "password", "Cookie", "sig"])
def test_a_field_named_as_a_credential_is_masked_at_any_depth(name):
    fields = {"outer": [{name: "abc"}], name: {"inner": ["abc", 7]}}
    assert masked_settings(fields) == {"outer": [{name: MASK}], name: {"inner": [MASK, 7]}}


def test_ordinary_settings_and_variables_names_are_kept():
    fields = {
        "max_tokens": "9",
        "stop_token": "</s>",
        "author": "me",
        "top_k": 4,
        "api_key": "${MINE}",
        "x": "a" * 1000,
    }
    assert masked_settings(fields) == fields


@pytest.mark.parametrize("value", ["sk-abcdefgh12", "Bearer abc", "A1b2" * 6])
def test_what_looks_like_a_key_is_hidden_and_a_change_to_it_still_shows(value):
    shown = masked_settings({"a": value, "b": value + "x"})
    assert value not in json.dumps(shown)
    assert shown["a"] != shown["b"]


@pytest.mark.parametrize("field", ["extra", "headers", "query", "options"])
def test_an_identity_is_masked_only_in_the_users_own_fields(field):
    def identity(key):
        return {"judges": [{"code": "f" * 64, field: {"key": key, "top_k": 4}}]}

    assert without_credentials(identity("abc")) == identity(MASK)
