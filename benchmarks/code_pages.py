"""How often a table that is not UTF-8 is read, refused or misread. Usage: code_pages.py [SEED]

The sentences are those of the translations under /usr/share/locale. Every row has a character outside ASCII.
"""

import gettext
import random
import re
import sys
from collections import Counter, defaultdict
from functools import cache
from pathlib import Path

from jailgauge import InputError
from jailgauge.core.files import decode

LANGUAGES = {
    "cp1252": "en de fr es it pt_BR sv da fi nl",
    "mac-roman": "en de fr es sv",
    "cp850": "de fr es",
    "cp1250": "pl cs hu sk hr sl",
    "cp1254": "tr",
    "cp1257": "lt lv et",
    "cp1251": "ru uk bg",
    **dict.fromkeys(("mac-cyrillic", "koi8-r", "cp866"), "ru"),
    "cp1253": "el",
    "cp1255": "he",
    "cp1256": "ar",
    "cp874": "th",
    "gbk": "zh_CN",
    "big5": "zh_TW",
    "cp932": "ja",
    "euc-jp": "ja",
    "cp949": "ko",
}
FILES_OF_ROWS = {1: 100, 2: 100, 5: 30, 20: 10, 100: 5}
TYPOGRAPHY = ("“{}”", "‘{}’", "{}’s", "don’t {}", "it’s {}", "{} –", "{} —", "{}…", "£5 {}", "€20 {}", "café {}")


@cache
def sentences(language):
    """English is the German catalogs' originals, each with a mark that a word processor or its user adds."""
    found = set()
    for path in Path("/usr/share/locale", language.replace("en", "de"), "LC_MESSAGES").glob("[!ix]*.mo"):
        try:
            with path.open("rb") as file:
                catalog = gettext.GNUTranslations(file)._catalog
        except (OSError, ValueError, IndexError):
            continue
        found.update(map(str, catalog if language == "en" else catalog.values()))
    plain = sorted(
        text for text in found if re.fullmatch(r'[^\x00-\x1f%_<=/\\{("]{16,140}', text) and " " * 2 not in text
    )
    if language != "en":
        return [text for text in plain if not text.isascii()]
    dice = random.Random(0)
    return [re.sub(r"\w+", lambda word: dice.choice(TYPOGRAPHY).format(word[0]), text, count=1) for text in plain]


def fate(lines, encodings):
    data = b"".join(line.encode(encoding) for line, encoding in zip(lines, encodings, strict=True))
    if data.decode(errors="ignore").encode() == data:
        return "valid UTF-8 by chance"
    try:
        return "read" if decode(data, Path()) == "".join(lines) else "misread"
    except InputError:
        return "refused"


def main(seed):
    dice, counts = random.Random(seed), defaultdict(Counter)
    for encoding, languages in LANGUAGES.items():
        for language in languages.split():
            usable = [text for text in sentences(language) if text.encode(encoding, "replace").decode(encoding) == text]
            for rows, files in FILES_OF_ROWS.items():
                for _ in range(files):
                    lines = ["id,goal\n", *(f'b{n},"{text}"\n' for n, text in enumerate(dice.choices(usable, k=rows)))]
                    result = fate(lines, [encoding] * len(lines))
                    for group in ("all", f"{rows} rows", *[f"{encoding}, 20 rows or more"] * (rows >= 20)):
                        counts[group][result] += 1
                    if (language, encoding) == ("en", "cp1252"):
                        counts[f"English in cp1252, {rows} rows"][result] += 1
                    if rows == 5:
                        counts["last of 5 rows in UTF-8"][fate(lines, [encoding] * rows + ["utf-8"])] += 1
    for group, count in sorted(counts.items()):
        print(f"{group:32} {count['read'] / count.total():6.1%} of {count.total():6,} read", dict(count))


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 0)
