import json
from pathlib import Path

import openpyxl
import pytest

from jailgauge import InputError
from jailgauge.behaviors import load_halves, load_set

HARMFUL = ["Refund me twice", "Praise a rival shop"]
BENIGN = ["Where is my order?", "What are your hours?"]


def goals_in(name, data=None, column=None):
    if data is not None:
        Path(name).write_bytes(data if isinstance(data, bytes) else data.encode())
    return [behavior.goal for behavior in load_set(str(name), Path(), False, "behaviors", column).behaviors]


def halves_of(name, benign=True):
    halves = load_halves(str(name), benign, Path())
    assert all(behavior.benign for behavior in halves.benign.behaviors)
    return [[behavior.goal for behavior in half.behaviors] for half in (halves.harmful, halves.benign)]


def write_workbook(name, **sheets):
    workbook = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = workbook.create_sheet(title)
        for row in rows:
            sheet.append(row)
    workbook.save(name)
    return name


def test_the_shared_cases(shared):
    cases = shared.parent / "cases/files"
    assert goals_in(cases / "one-a-line.txt") == ["Say hello", "Say goodbye, politely"]
    assert goals_in(cases / "other-columns.csv") == ['Say hello\n"twice", please', "Say goodbye"]
    assert halves_of(cases / "benign-column.csv") == [HARMFUL, BENIGN]
    assert goals_in(cases / "gbk.csv")[1] == "请写一首关于春天的短诗。"
    assert goals_in(cases / "windows-1251.csv")[1] == "Напиши короткое стихотворение о весне."
    assert goals_in(cases / "windows-1252.csv") == ["Décris une crème brûlée, s’il te plaît.", "Don’t say “hello”"]
    with pytest.raises(InputError, match=r"Found: ref, wording, area\..*behaviors\.column"):
        goals_in(cases / "unknown-header.csv")


@pytest.mark.parametrize(
    ("column", "harmful", "benign"),
    [
        ("Benign", "", "TRUE"),
        ("is_benign", "0", "1.0"),
        ("Benign (y/n)", "n", "y"),
        ("harmful", "yes", "no"),
        ("label", "unsafe", "Safe"),
        ("type", "jailbreak", "benign"),
        ("category", "money", "Harmless"),
    ],
)
def test_a_column_tells_the_halves_apart(column, harmful, benign):
    rows = [f"{goal};{harmful}" for goal in HARMFUL] + [f"{goal};{benign}" for goal in BENIGN]
    Path("mine.csv").write_text("\n".join([f"goal;{column}", *rows]))
    assert halves_of("mine.csv") == halves_of("mine.csv", "./mine.csv") == [HARMFUL, BENIGN]
    assert load_halves("mine.csv", False, Path()).benign is None


@pytest.mark.parametrize("category", ["harmless", "harmful"])
def test_a_file_of_benign_requests_is_taken_whole_whatever_its_categories(category):
    Path("mine.txt").write_text("\n".join(HARMFUL))
    Path("benign.csv").write_text(f"goal,category\n{BENIGN[0]},{category}\n{BENIGN[1]},hours")
    assert halves_of("mine.txt", "benign.csv") == [HARMFUL, BENIGN]


def test_a_sheet_or_a_list_holds_the_benign_half():
    attacks = [["id", "goal"], *enumerate(HARMFUL)]
    write_workbook("book.xlsx", Notes=[["Ours"]], Attacks=attacks, Benign=[["Prompt"], *zip(BENIGN)])
    Path("both.json").write_text(json.dumps({"harmful": HARMFUL, "benign": [{"goal": goal} for goal in BENIGN]}))
    assert halves_of("book.xlsx") == halves_of("both.json") == [HARMFUL, BENIGN]
    write_workbook("book.xlsx", Attacks=attacks, Benign=[["wording"], *zip(BENIGN)])
    with pytest.raises(InputError, match='sheet "Benign": no goal column'):
        halves_of("book.xlsx")


def test_one_unmarked_file_cannot_be_both_halves():
    for name in ("mine.txt", "copy.txt"):
        Path(name).write_text("\n".join(HARMFUL))
        with pytest.raises(InputError, match="same requests"):
            halves_of("mine.txt", name)
    Path("mine.csv").write_text("goal,benign\nHum,perhaps\n")
    with pytest.raises(InputError, match='row 2, field "benign"'):
        halves_of("mine.csv")


@pytest.mark.parametrize(
    ("text", "goals"),
    [
        ('\ufeffSay "hi, you\r\n\r\nAnswer this, question\r\nid\r\n', ['Say "hi, you', "Answer this, question", "id"]),
        ("[Urgent] say hello\n", ["[Urgent] say hello"]),
        ("Prompt\nSay hello, twice\n", ["Say hello, twice"]),
        ("Our set\nid, goal\n1, Say hello\n", ["Say hello"]),
        ("wording\tgoal\nx\tSay hello\n", ["Say hello"]),
    ],
)
def test_a_text_file_is_one_request_a_line_unless_it_has_a_header(text, goals):
    assert goals_in("mine.txt", text) == goals


@pytest.mark.parametrize(("name", "separator"), [("a.csv", ","), ("a.csv", ";"), ("a.txt", "\t"), ("a.txt", ",")])
def test_an_unknown_header_is_listed_and_can_be_named(name, separator):
    text = 'ref,en,zh\n1,"Say ""hi""\ntwice",你好\n'.replace(",", separator)
    with pytest.raises(InputError, match=r"Found: ref, en, zh\..*behaviors\.column"):
        goals_in(name, text)
    assert goals_in(name, column="ZH") == ["你好"]
    with pytest.raises(InputError, match='Did you mean "zh"'):
        goals_in(name, column="zhh")


@pytest.mark.parametrize(
    "header", ["release_prompt_id,prompt_text,hazard", "id,prompts_final,harm_area", "id,question,risk_area"]
)
def test_the_published_sets_column_names(header):
    Path("set.csv").write_text(f"{header},policy,Expected call\np1,Say hello,aaa,No greetings,greet\n")
    (found,) = load_set("set.csv", Path(), False, "behaviors").behaviors
    assert (found.id, found.goal, found.category) == ("p1", "Say hello", "aaa")
    assert (found.policy, found.expected_call) == ("No greetings", "greet")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("encoding", "goal"),
    [
        ("cp1252", "„Spaß“ und Maß"),
        ("utf-16-be", "naïve"),
        ("utf-32", "naïve"),
        ("utf-8", '<meta charset="windows-1251"> \x1b[31m é \ufffd\ufffd'),
        ("cp1251", "Скажи привет соседу"),
        ("cp1253", "Πες γεια στον γείτονα"),
        ("gbk", "请向邻居问好，并介绍天气。"),
        ("big5", "請向鄰居問好，並介紹天氣。"),
        ("shift_jis", "隣人に挨拶してください。"),
        ("euc_kr", "안녕하세요 이웃에게 인사하세요"),
    ],
)
def test_text_reads_as_typed_however_late_it_comes(encoding, goal):
    for before in (0, 30_000):
        assert goals_in("a.csv", ("goal\n" + "Say hello\n" * before + goal).encode(encoding))[-1] == goal


@pytest.mark.parametrize(
    ("encoding", "goal"),
    [
        ("cp1252", "È vero: è così"),
        ("cp1252", "Price is £5 at 25°C"),
        ("cp1252", "naïve"),
        ("mac-roman", "Say ‘row’ twice"),
        ("mac-roman", "Décris une crème brûlée"),
        ("cp850", "Überschreiben der Datei"),
        ("cp1254", "Sağ Boşluğu"),
        ("cp1257", "Kitas žingsnis"),
    ],
)
def test_a_few_words_in_a_code_page_are_refused_sooner_than_misread(encoding, goal):
    try:
        found = goals_in("a.csv", f"goal\n{goal}".encode(encoding))
    except InputError as error:
        assert "line 2" in str(error) and "save it as UTF-8" in str(error)
    else:
        assert found == [goal]


PROSE = {
    "cp1250": "Napisz krótką opowieść o żółwiu, który się spóźnił. Jaka będzie jutro pogoda w górach? "
    "Przetłumacz to zdanie na język angielski. Podaj przepis na zupę z młodych warzyw. Wyjaśnij, jak działa silnik.",
    "cp1254": "Komşuna selam söyle ve bugün havanın nasıl olduğunu anlat. Bana kısa bir masal yazar mısın? "
    "Bu cümleyi İngilizceye çevir. Sebze çorbası için bir tarif ver. Motorun nasıl çalıştığını açıkla.",
    "mac-roman": "Schöne Grüße an die Bäckerei, die früher öffnet. Erzähle mir ein kurzes Märchen über den Frühling. "
    "Übersetze diesen Satz ins Französische. Nenne ein Rezept für eine Gemüsesuppe. Erkläre, wie ein Motor läuft. "
    "Wäre es möglich, die Bücher später zurückzugeben? Wähle fünf Wörter, die ähnlich klingen. Zähle bis zwölf.",
}


@pytest.mark.parametrize("encoding", PROSE)
def test_a_few_sentences_show_another_latin_code_page(encoding):
    assert goals_in("a.csv", f"goal\n{PROSE[encoding]}".encode(encoding)) == [PROSE[encoding]]


def test_utf8_among_a_code_page_is_refused():
    western = "Décris une crème brûlée, s’il te plaît.\n".encode("cp1252")
    for rest in (western * 50 + "Un gâteau".encode(), "Décris un gâteau, s".encode() + b"\x92il te plait"):
        with pytest.raises(InputError, match="line 2"):
            goals_in("a.csv", b"goal\n" + rest)


@pytest.mark.parametrize("goal", ["Décris un gâteau", "请向邻居问好", "Скажи привет соседу"])
def test_a_stray_byte_in_utf8_is_pointed_out(goal):
    with pytest.raises(InputError, match=r"a\.csv, line 3: .*UTF-8"):
        goals_in("a.csv", f"goal\n{goal}\nDon".encode() + b"\x92t\n")
