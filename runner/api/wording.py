"""Messages name the command line's keys. For Python callers, this puts keywords in their place."""

import re
from collections.abc import Collection

from runner.config.schema import field_names
from runner.report.run import Run
from runner.study import StudyConfig

DATASET_KEYWORDS = (
    {
        "path": "X",
        "target": "y",
        "group": "groups",
        "weight": "sample_weight",
        "test_path": "test",
    }
    | {
        key: key
        for key in ("task", "features", "drop", "columns", "time", "fold", "positive", "missing")
    }
    | {"max_levels": "max_levels"}
)
BRACKETS = r"\[(?:[^][]|\[[^][]*\])*\]|\{(?:[^{}]|\{[^{}]*\})*\}"
# A key and any value after it. One that follows a quote is the user's text.
SETTING = re.compile(
    r"""(?<![\w."'`])(?P<key>(?:dataset|study|limits)\.\w+|models\.[^.]+\.tune|\+experiment"""
    r"|(?:costs|engine|backend|budget|metrics|model)(?==))"
    rf"(?P<entry>(?:\.\w+)*)"
    rf"(?:=(?P<quote>'?)(?P<value>{BRACKETS}|[\w-]+(?:\.\w+)*)(?P=quote))?"
)
WORD = re.compile(r"""'[^']*'|"[^"]*"|[^][{},:\s][^][{},:]*|[,:]\s*""")
CONSTANTS = {"true": "True", "false": "False", "null": "None"}
EXTEND_ADVICE = re.compile(r"To fit only the rest, use extend=[^.]*\.")


def in_python(message: str, keywords: Collection[str]) -> str:
    """`keywords` are those that the caller could pass; keys with none stay as they are."""

    def reworded(found: re.Match[str]) -> str:
        key, entry, value = found["key"], found["entry"], found["value"]
        if key == "+experiment":
            return f"runner.{value}()" if value else found[0]
        if (keyword := _keyword(key, keywords)) is None:
            return found[0]
        if entry:
            keyword += f'["{entry[1:]}"]'
        if value:
            return f"{keyword}={WORD.sub(_literal, value)}"
        return keyword if found.start() == 0 else f"`{keyword}`"

    message = EXTEND_ADVICE.sub("For the rest, call it again with a larger budget.", message)
    return SETTING.sub(reworded, message)


def reword_run(run: Run, keywords: Collection[str]) -> None:
    for each in run.findings:
        each["message"] = in_python(each["message"], keywords)
    data = run.manifest["data"]
    data["notes"] = [in_python(note, keywords) for note in data["notes"]]
    reasons = {why: in_python(why, keywords) for why in set(data["left_out"].values())}
    data["left_out"] = {column: reasons[why] for column, why in data["left_out"].items()}
    for part in run.parts.values():
        reword_run(part, keywords)


def _keyword(key: str, keywords: Collection[str]) -> str | None:
    group, _, name = key.partition(".")
    if group == "study":
        return name if name in field_names(StudyConfig) else None
    if group == "limits":
        return f'limits["{name}"]'
    if key == "dataset.columns" and "transforms" in keywords:
        return "transforms"
    keyword = {"dataset": DATASET_KEYWORDS.get(name), "models": "tune"}.get(group, key)
    return keyword if keyword in keywords else None


def _literal(found: re.Match[str]) -> str:
    word = found[0].strip()
    if word in ",:":
        return f"{word} "
    if word[0] in "'\"" or re.fullmatch(r"-?\d+\.?\d*(e-?\d+)?", word):
        return word
    return CONSTANTS.get(word, f'"{word}"')
