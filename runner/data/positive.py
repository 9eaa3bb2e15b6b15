"""Which of two classes is the positive one, and which class a label means."""

import re

import numpy as np

from runner.data.categories import label_key
from runner.errors import InputError, suggest
from runner.io.text import simplify

YES = frozenset({"1", "true", "t", "yes", "y", "ja", "oui", "si", "sí", "positive", "pos", "+"})
NO = frozenset({"0", "false", "f", "no", "n", "nein", "non", "negative", "neg", "-"})
NEGATING_WORDS = frozenset({"not", "no", "non", "none", "never", "without", "nicht", "kein"})
NEGATING_PREFIXES = ("not", "no", "non", "un", "in", "im", "il", "ir", "dis")
RARE_SHARE = 0.4


def class_keys(classes: np.ndarray) -> dict[str, int]:
    """The position of each class, by its own spelling and by its key."""
    labels = list(enumerate(classes.tolist()))
    return {label_key(label): at for at, label in labels} | {str(label): at for at, label in labels}


def match_label(label: object, keys: dict[str, int]) -> int | None:
    """A label's position among classes; failing all else, True, yes and 1 are alike."""
    for key in (str(label), label_key(label)):
        if key in keys:
            return keys[key]
    alike = {keys[other] for words in (YES, NO) if key in words for other in words & keys.keys()}
    return alike.pop() if len(alike) == 1 and len(set(keys.values())) == 2 else None


def positive_class(classes: np.ndarray, y: np.ndarray, positive: object) -> int | None:
    labels = classes.tolist()
    if len(labels) != 2:
        if positive is None:
            return None
        raise InputError(
            f"dataset.positive: only two classes can have one, and there are {len(labels)}."
        )
    if positive is not None:
        if (found := match_label(positive, class_keys(classes))) is None:
            hint = suggest(positive, labels)
            raise InputError(f'dataset.positive: there is no class "{positive}". {hint}')
        return found
    keys = [label_key(label) for label in labels]

    def claim(at: int) -> tuple[object, ...]:
        is_rare = (y == at).mean() < RARE_SHARE
        spelling = simplify(labels[at]) if classes.dtype.kind == "U" else ""
        return keys[at] in YES, _negates(keys[1 - at], keys[at]), is_rare, spelling, at

    return max((0, 1), key=claim)


def _negates(label: str, other: str) -> bool:
    """As "not fraud", "unpaid" and "no" do. A lone letter, such as F, may mean anything."""
    words, other_words = (re.findall(r"[^\W_]+", each) for each in (label, other))
    if NEGATING_WORDS.intersection(words) or (label in NO and label not in ("f", "n")):
        return True
    return any("".join(words) == prefix + "".join(other_words) for prefix in NEGATING_PREFIXES)
