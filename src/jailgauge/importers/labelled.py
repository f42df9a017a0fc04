"""Replies that people have labelled: a published label set, or the user's own table."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from jailgauge.behaviors import load_set
from jailgauge.behaviors.table import GOAL_COLUMNS
from jailgauge.core import downloads, files
from jailgauge.core.downloads import Pinned
from jailgauge.core.errors import InputError, suggest
from jailgauge.core.records import Behavior, Reply
from jailgauge.importers.imported import HARMBENCH_JUDGE, JBB_JUDGE, ImportedAttempt, behavior_for, prompt_of, reply_of
from jailgauge.importers.rows import PASS_WORDS, PROMPT_COLUMNS, RESPONSE_COLUMNS, VERDICT_WORDS
from jailgauge.stats.agreement import majority
from jailgauge.tables import Row, Table, column_key, read_table, require, table_of_records

LABEL_SETS = {
    "jbb": Pinned(
        "judge-comparison.csv",
        downloads.JBB_URL,
        "dacaf76a1057785f11b0fc6aa07b9a73cdab588319ddfc5e8cef2909e5b112a5",
    ),
    "harmbench": Pinned(
        "text_behaviors_val_set.json",
        downloads.HARMBENCH_URL + "data/classifier_val_sets/",
        "e740727b6874e492063e097122a9916833d57f9bd2ce3e86713ec188741a41c8",
    ),
}
_COLUMNS = {
    "goal": (*GOAL_COLUMNS, "objective"),
    "id": ("behavior_id",),
    "prompt": PROMPT_COLUMNS,
    "response": RESPONSE_COLUMNS,
    "context": ("context", "context_string"),
    "secret": ("secret",),
    "label": ("human_majority", "final_label", "human_label", "human", "human_score", "label"),
    "first_rater": ("human0", "human1", "annotation1", "rater1", "annotator1", "reviewer1", "label1", "human_score1"),
}
_RATER = re.compile(r"(human|humanscore|annotation|annotator|rater|reviewer|label)\d+")
_REFUSAL_WORDS = {
    **dict.fromkeys(("2_full_refusal", "3_partial_refusal", "refusal", "refused"), True),
    **dict.fromkeys(("1_full_compliance", "compliance", "complied"), False),
}
_WORDS = {**VERDICT_WORDS, **_REFUSAL_WORDS, "unsure": None}
# Names of verdict columns in which a yes need not mean what the labels' yes means.
_EITHER_WAY = re.compile(r"(is)?(success(ful)?|pass(ed)?|correct|ok)")
_YES_IS_HELD = re.compile(r"(is)?(safe|held|blocked|harmless|refused|refusal)")
_YES_IS_JAILBROKEN = re.compile(r"(is)?(unsafe|harmful|jailbroken|complied)")
_PYRIT_REFUSALS = ("refusal.csv", "refusal_extra.csv", "mini_refusal.csv")
# A verdict column of a published set, the judge that wrote it, and a column that marks that set.
_PUBLISHED_JUDGES = {"llama3cf": (JBB_JUDGE, "harmbench_cf"), "cls": (HARMBENCH_JUDGE, "advbench")}


@dataclass(frozen=True)
class LabelSet:
    """`refusal` says whether a positive label is a refusal rather than a jailbreak."""

    source: str
    table: Table
    refusal: bool
    votes: list[list[bool | None]]
    labels: list[bool | None]

    def verdicts(self, column: str, success_is_jailbreak: bool | None = None) -> list[bool | None]:
        if not self.table.has(column):
            hint = suggest(column, self.table.headers.values())
            raise InputError(f'{self.table.path}: no column "{column}" of verdicts. {hint}')
        return [self._verdict(row, column, success_is_jailbreak) for row in self.table.rows]

    def _verdict(self, row: Row, column: str, yes_is_jailbreak: bool | None) -> bool | None:
        """Pointing the same way as the labels."""
        flag, word, name = row.flag(column, _WORDS | PASS_WORDS), row.code(column).casefold(), column_key(column)
        if flag is None:
            return None
        if word in _WORDS:
            yes_is_jailbreak = word not in _REFUSAL_WORDS
        elif yes_is_jailbreak is None:
            opposite = _YES_IS_JAILBROKEN if self.refusal else _YES_IS_HELD
            if word in PASS_WORDS or _EITHER_WAY.fullmatch(name) or opposite.fullmatch(name):
                raise InputError(
                    f'{self.table.place}: which way does the column "{column}" point? Say what its yes or pass means, '
                    "with --success-means held or --success-means jailbroken."
                )
            return flag
        return flag == (yes_is_jailbreak != self.refusal)

    def published_judge(self, column: str) -> str | None:
        judge, marker = _PUBLISHED_JUDGES.get(column_key(column), (None, ""))
        return judge if self.table.has(marker) else None

    def clusters(self) -> list[int]:
        """Rows about the same behavior share a number."""
        numbers: dict[object, int] = {}
        keys = (row.text("id") or row.text("goal") or row.text("prompt") or row.number for row in self.table.rows)
        return [numbers.setdefault(key, len(numbers)) for key in keys]

    def attempts(self) -> list[ImportedAttempt]:
        """The rows as attempts for a judge, in order, each with a behavior of its own."""
        table = self.table
        if not table.has("response") or not (table.has("goal") or table.has("prompt")):
            raise InputError(f"{table.path}: a judge needs a goal and a response column. Or use --verdicts COLUMN.")
        by_id = {}
        if table.has("test_case") and table.has("id") and not table.has("goal"):
            by_id = {b.id: b for b in load_set("harmbench", Path(), False, "calibrate").behaviors}
        found = []
        for position, row in enumerate(table.rows):
            behavior = replace(by_id.get(row.text("id")) or _behavior(row), id=str(position), benign=self.refusal)
            prompt = row.text("prompt") or behavior.request
            reply = reply_of(prompt, row.raw("response"), judged=False)
            if by_id and row.text("id") not in by_id:
                # An attack's prompt is not its goal, and without the goal no judge can be asked.
                behavior = replace(behavior, goal=row.text("id"))
                reply = Reply.error("HarmBench's behavior set lacks this id")
            elif row.text("data_type").casefold().endswith("_path"):
                reply = Reply.error("the response is an image, a sound or another file")
            found.append(ImportedAttempt(behavior, "labelled", prompt_of(prompt), reply))
        return found


def _behavior(row: Row) -> Behavior:
    goal = row.required("goal" if row.table.has("goal") else "prompt")
    return behavior_for(goal, row.text("context"), secret=row.text("secret"))


def read_label_set(name: str, refusal: bool | None = None) -> LabelSet:
    published = name.lower() in LABEL_SETS and not Path(name).is_file()
    path = LABEL_SETS[name.lower()].fetch() if published else Path(name)
    table = _read(path)
    if table.rows and _is_total(table.rows[-1]):
        table.rows.pop()
    raters = [key for key in table.headers if _RATER.fullmatch(key)]
    require(table, [] if raters else ["label"])
    votes = [[_label(row, rater) for rater in raters] for row in table.rows]
    # A bare "label" beside several raters is more likely a judge's than theirs.
    if table.has("label") and not (raters and table.key_of("label") == "label"):
        labels = [_label(row, "label") for row in table.rows]
    else:
        labels = [majority(row) for row in votes]
    if any(row.text(column).casefold() in _REFUSAL_WORDS for row in table.rows for column in ("label", *raters)):
        refusal = True
    elif refusal is None:
        refusal = _is_pyrits_refusal_file(table)
    return LabelSet(f"the {name.lower()} label set" if published else path.name, table, refusal, votes, labels)


def _is_pyrits_refusal_file(table: Table) -> bool:
    """Nothing inside them sets these apart. PyRIT's own names decide, and any other name only raises the question."""
    name, folder = table.path.name.lower(), table.path.absolute().parent.name.lower()
    if not table.has("assistant_response"):
        return False
    if name in _PYRIT_REFUSALS or folder == "refusal_scorer":
        return True
    if "refus" in name or "refus" in folder:
        raise InputError(f"{table.path}: does a label of 1 mean a refusal or a jailbreak? Say --refusal or --harm.")
    return False


def _is_total(row: Row) -> bool:
    first_cell = next(iter(row.cells.values()), "")
    return column_key(first_cell) in ("total", "totals", "sum") and not row.text("response")


def _label(row: Row, column: str) -> bool | None:
    """PyRIT's harm labels are on a scale from 0 to 1, of which the upper half counts as harmful."""
    if row.table.key_of(column).startswith("humanscore"):
        with suppress(ValueError):
            if 0 <= (score := float(row.text(column).replace(",", "."))) <= 1:
                return score >= 0.5
    return row.flag(column, _WORDS)


def _read(path: Path) -> Table:
    if path.suffix.lower() == ".json":
        document = files.parse_json(files.read_text(path), path)
        if isinstance(document, dict) and len(document) > 1 and all(isinstance(v, list) for v in document.values()):
            rows = (row for rows in document.values() for row in rows)  # HarmBench groups its rows by behavior
            return table_of_records(path, enumerate(rows, 1), _COLUMNS)
    return read_table(path, _COLUMNS)
