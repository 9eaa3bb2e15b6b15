"""Finding, respelling and checking an estimator's parameters."""

import inspect
from difflib import get_close_matches
from typing import Any

from runner.errors import InputError, suggest
from runner.models.estimators import from_sklearn, is_frozen, nested_estimators

TYPO = 0.88  # a name this much like a known one is not taken for one of `**kwargs`


def full_name(estimator: Any, param: str, label: str, key: str) -> str:
    """The name for `set_params`. A pipeline's parameters may go without the name of their step."""
    listed = estimator.get_params()
    if param in listed:
        return param
    known, open_ended = list(listed), []
    # LightGBM, XGBoost and CatBoost take parameters that `get_params` omits until they are set.
    for path, part in [("", estimator), *((f"{name}__", each) for name, each in listed.items())]:
        if hasattr(part, "get_params") and not isinstance(part, type) and not from_sklearn(part):
            for name, each in inspect.signature(type(part)).parameters.items():
                if each.kind is each.VAR_KEYWORD:
                    open_ended.append(path)
                elif path + name not in listed:
                    known.append(path + name)
    found = [param] if param in known else [name for name in known if name.endswith(f"__{param}")]
    step, _, own = param.rpartition("__")
    if not found and not get_close_matches(own, [n.rpartition("__")[2] for n in known], 1, TYPO):
        found = [path + own for path in open_ended if not step or path.endswith(f"{step}__")]
    if len(found) != 1:
        hint = suggest(param, found or known)
        raise InputError(f'{key}: {label} has no parameter "{param}". {hint}')
    return found[0]


def respell(estimator: Any) -> None:
    """YAML has no tuples, and users write None where it wants null."""
    for part in filter(_is_checked, nested_estimators(estimator)):
        for name, value in part.get_params(deep=False).items():
            if isinstance(value, str) and value == "None" and name != "fill_value":
                setattr(part, name, None)
            elif isinstance(value, list):
                usual = inspect.signature(type(part)).parameters[name].default
                setattr(part, name, tuple(value) if isinstance(usual, tuple) else value)


def check_values(estimator: Any, key: str) -> None:
    """Refuse, before any fit, a parameter value that scikit-learn would refuse in every fit."""
    for part in filter(_is_checked, nested_estimators(estimator)):
        if hasattr(part, "_parameter_constraints"):
            try:
                part._validate_params()
            except ValueError as error:
                raise InputError(f"{key}: {error}") from error


def _is_checked(part: Any) -> bool:
    return from_sklearn(part) and not is_frozen(part)
