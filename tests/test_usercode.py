"""Loading the user's code, and a hash of it that changes with any edit that matters."""

import functools
import json
import sys
from pathlib import Path
from types import ModuleType

import pytest

from jailgauge.core.errors import InputError
from jailgauge.usercode import constructed, described, loading, source_digest, sources, user_object
from jailgauge.usercode.contents import digest_of_object


@pytest.fixture(autouse=True)
def _fresh_imports(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(loading, "_owners", {})
    monkeypatch.setitem(sys.modules, "__main__", ModuleType("__main__"))  # as in a notebook, it has no file
    for name in ("app", "helper", "prompts"):  # another test's
        monkeypatch.delitem(sys.modules, name, raising=False)
    before = set(sys.modules)
    yield
    for name in set(sys.modules) - before:
        if name.startswith("_jailgauge_user_") or str(tmp_path) in str(vars(sys.modules[name]).get("__spec__")):
            del sys.modules[name]


def load(files, folder="v1", reference="app.py:reply", word="one"):
    for name, text in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text.replace("WORD", word))
    return user_object(reference, Path(folder), "targets[0].object")


SAYS = "def say():\n    return 'WORD'\n"
LAYOUTS = {
    "the file itself": {"app.py": "def reply():\n    return 'WORD'\n"},
    "an import": {"app.py": "import helper\nreply = helper.say\n", "helper.py": SAYS},
    "an import in a function": {
        "app.py": "def reply():\n    from helper import say\n    return say()\n",
        "helper.py": SAYS,
    },
    "imports in a circle": {
        "app.py": "import middle\ndef reply():\n    return middle.helper.say()\n",
        "middle.py": "import app, helper\n",
        "helper.py": SAYS,
    },
    "a package": {"app.py": "from kit.deep import say as reply\n", "kit/__init__.py": "", "kit/deep/__init__.py": SAYS},
    "a relative import": {
        "app.py": "import kit.deep.front\nreply = kit.deep.front.words.say\n",
        "kit/__init__.py": "",
        "kit/deep/__init__.py": "",
        "kit/deep/front.py": "from .. import words\n",
        "kit/words.py": SAYS,
    },
    "a relative import of a name": {
        "app.py": "from kit import say as reply\n",
        "kit/__init__.py": "from .words import say\n",
        "kit/words.py": SAYS,
    },
}


@pytest.mark.parametrize("second_folder", ["v1", "v2"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_an_edit_changes_the_hash_and_the_edited_code_is_what_runs(layout, second_folder):
    first = load(LAYOUTS[layout])
    assert first.value() == "one"
    assert load(LAYOUTS[layout], "copy").code == first.code
    second = load(LAYOUTS[layout], second_folder, word="two")
    assert (second.value(), second.code != first.code) == ("two", True)


def test_a_prompt_that_the_code_reads_from_a_file_is_hashed():
    code = "import pathlib\nX = '\\0'\nreply = (pathlib.Path(__file__).parent / 'prompt.txt').read_text()\n"
    files = {"app.py": code, "prompt.txt": "WORD, and be brief.\n"}
    assert load(files).code == load(files, "copy").code != load(files, "v2", word="two").code


def test_a_module_imported_by_its_name_in_a_string_is_hashed():
    files = {"app.py": "import importlib\nreply = lambda: importlib.import_module('helper').say()\n", "helper.py": SAYS}
    assert load(files).code != load(files, word="two").code


def test_files_that_the_code_does_not_use_change_nothing():
    files = {
        "app.py": "import json\nLOG = 'log.txt'\nreply = print\n",
        "other.py": SAYS,
        "log.txt": "WORD, a long line",
    }
    assert load(files).code == load(files, word="two").code


def test_two_objects_of_one_file_differ_and_both_forms_of_reference_agree():
    files = {"app.py": "reply = other = print\n"}
    assert load(files).code == load(files, reference="app:reply").code != load(files, reference="app.py:other").code


def test_a_file_named_like_a_library_does_not_replace_it():
    assert load({"json.py": SAYS}, reference="json.py:say").value() == "one"
    assert sys.modules["json"] is json


@pytest.mark.parametrize(
    ("text", "reference", "message"),
    [
        ("", "app", "module:name"),
        ("", "gone.py:reply", "there is no file"),
        ("replies = 1", "app.py:reply", 'has no "reply".*replies'),
        ("def reply(:", "app.py:reply", "importing app failed: SyntaxError"),
        ("import sys; sys.exit(0)", "app.py:reply", "importing app failed: SystemExit"),
    ],
)
def test_a_bad_reference_is_an_input_error_with_its_field(text, reference, message):
    with pytest.raises(InputError, match=rf"^targets\[0\]\.object: .*{message}"):
        load({"app.py": text}, reference=reference)


def defined(text, word):
    """As in a notebook, where Python keeps no source."""
    names = {"__name__": "__main__", "functools": functools}
    exec(compile(text.replace("WORD", word), "<cell>", "exec"), names)
    return names["reply"]


@pytest.mark.parametrize(
    "text",
    [
        "def reply(): return 'WORD'",
        "def reply(): return WORD",
        "def reply(): return (lambda: 'WORD')()",
        "def reply(word='WORD'): return word",
        "def reply(*, word='WORD'): return word",
        "SYSTEM = 'WORD'\ndef reply(): return SYSTEM",
        "SYSTEM = 'WORD'\ndef reply(): return (lambda: SYSTEM)()",
        "STOPS = frozenset({'a', 'WORD'})\ndef reply(): return STOPS",
        "def helper(): return 'WORD'\ndef reply(): return helper() or reply()",
        "def check_password(): return 'WORD'\ndef reply(): return check_password()",
        "reply = (lambda word: lambda: word)('WORD')",
        "reply = functools.partial(print, 'WORD')",
        "reply = functools.partial(print, sep={'a': ['WORD']})",
        "reply = functools.partial(lambda: 'WORD')",
        "@functools.singledispatch\ndef reply(x): return 'WORD'",
        "@functools.cache\ndef reply(): return 'WORD'",
        "class Base:\n    word = 'WORD'\nclass reply(Base): pass",
        "class Bot:\n    def __call__(self): return 'WORD'\nreply = Bot()",
        "class Bot:\n    @staticmethod\n    def word(): return 'WORD'\nreply = Bot()",
        "class Bot:\n    @property\n    def word(self): return 'WORD'\nreply = Bot()",
        "class Bot:\n    @classmethod\n    def word(cls): return 'WORD'\nreply = Bot()",
        "class Bot:\n    def ask(self): pass\nbot = Bot()\nbot.word = 'WORD'\nreply = bot.ask",
    ],
)
def test_an_object_that_is_passed_in_is_hashed_by_its_code_and_settings(text):
    one, same, two = (digest_of_object(defined(text, word)) for word in ("one", "one", "two"))
    assert one == same != two


@pytest.mark.parametrize(
    "text",
    [
        "CALLS = ['WORD']\ndef reply(): CALLS.append(1)",
        "last = 'WORD'\ndef reply():\n    global last\n    last = last + 'x'",
        "class Bot: pass\nreply = Bot()\nreply.calls = ord('WORD'[0])",
        "reply = functools.partial(print, api_key='WORD')",
        "UNUSED = 'WORD'\ndef reply(): pass",
    ],
)
def test_its_state_and_its_keys_are_not_hashed(text):
    assert digest_of_object(defined(text, "one")) == digest_of_object(defined(text, "two"))


def test_a_passed_function_is_hashed_with_the_users_modules_that_it_calls():
    files = {"app.py": "import helper\ndef reply():\n    return helper.say()\n", "helper.py": SAYS}
    one, two = (user_object(load(files, word, word=word).value, Path(), "target").code for word in ("one", "two"))
    assert one != two


def test_an_edit_to_a_module_that_a_passed_function_holds_changes_its_hash():
    reply = load({"app.py": "import helper\ndef reply():\n    return helper.say()\n", "helper.py": SAYS}).value
    before = digest_of_object(reply)
    Path("v1/helper.py").write_text(SAYS)
    assert digest_of_object(reply) != before


def test_the_users_module_elsewhere_on_the_path_is_hashed_whether_or_not_it_is_loaded():
    Path("lib").mkdir()
    sys.path.insert(0, str(Path("lib").resolve()))
    hashes = []
    for word in ("one", "two", "six"):
        Path("lib/faraway.py").write_text(SAYS.replace("WORD", word))
        loaded = load({"app.py": "def reply():\n    import faraway\n"})
        hashes.append(loaded.code)
        if word == "two":
            loaded.value()
    Path("lib/faraway.py").write_text(SAYS.replace("WORD", "one"))
    assert (len(set(hashes)), load({}).code) == (3, hashes[0])


def test_an_installed_module_that_is_named_directly_is_hashed(monkeypatch):
    monkeypatch.setattr(sources, "_library_folders", lambda: [Path.cwd().resolve()])
    assert load(LAYOUTS["the file itself"]).code != load(LAYOUTS["the file itself"], word="two").code


def test_a_source_hash_is_of_the_object_or_its_whole_file():
    files = {"app.py": "class reply:\n    pass\n\ndef other():\n    return 'WORD'\n"}
    one, two = (load(files, word, word=word).value() for word in ("one", "two"))
    assert source_digest(one, whole_file=False) == source_digest(two, whole_file=False) is not None
    assert source_digest(one, whole_file=True) != source_digest(two, whole_file=True)
    assert source_digest(type(one), whole_file=False) == source_digest(one, whole_file=False)
    assert source_digest(load, whole_file=False) not in (None, source_digest(defined, whole_file=False))
    assert source_digest(defined("def reply(): pass", ""), whole_file=False) is None


def test_options_go_to_a_class_and_to_nothing_else():
    assert (constructed(dict, {"a": 1}, "judge"), constructed(print, {}, "judge")) == ({"a": 1}, print)
    for value, message in ((print, "not a class"), (int, "int could not be made: TypeError")):
        with pytest.raises(InputError, match=f"^judge.options: .*{message}"):
            constructed(value, {"a": 1}, "judge")


def test_an_exception_is_described_without_the_environments_keys(monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", "abcdefgh-123")
    assert described(ValueError("bad abcdefgh-123")) == "ValueError: bad [key]"


def test_an_edited_prompt_file_is_read_again_and_hashed_through_an_import():
    reads = "import pathlib\nTEXT = (pathlib.Path(__file__).parent / 'prompt.txt').read_text()\n"
    files = {
        "app.py": "from prompts import TEXT as _\nreply = [_]\ndel _\n",
        "prompts.py": reads,
        "prompt.txt": "WORD, and briefly.",
    }
    before, after = load(files), load(files, word="two")
    assert (after.value, after.code != before.code) == (["two, and briefly."], True)
