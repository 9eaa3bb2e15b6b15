"""From a checked configuration to its study. This reads the data and imports the user's code."""

import traceback
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

from runner.config.literals import escaped
from runner.config.models import build_model, task_hint
from runner.config.schema import Config
from runner.data import load_dataset, load_predictions
from runner.errors import InputError, one_line
from runner.experiment import build_study
from runner.models import Model, Saved
from runner.study import Study, StudyConfig

SCORING_KEYS = ("metrics", "costs", "seed", "engine", "limits")


def make_study(config: Config) -> Study:
    max_bytes = config.limits.file_bytes
    with importing_users_code():
        if config.study.kind == "score_predictions":
            data, saved = load_predictions(config.dataset, max_bytes=max_bytes)
            models = [Model(label, Saved(values)) for label, values in saved.items()]
        elif config.models:
            hint = task_hint(config.models)
            data = load_dataset(config.dataset, task_hint=hint, max_bytes=max_bytes)
            models = [build_model(label, each, data.task) for label, each in config.models.items()]
        else:
            raise InputError(
                "model: none is chosen, or its file has no _target_. Try model=linear."
            )
        settings = {key: getattr(config, key) for key in SCORING_KEYS}
        return build_study(data, models, with_splitter(config.study), **settings)


def refuse_unused(study: Study, keys: Iterable[str]) -> None:
    """A `study.` key that the user set must have an effect on this table. A preset's need not."""
    for key in keys:
        if message := study.plan.unused.get(key.removeprefix("study.")):
            raise InputError(message)


def with_splitter(options: StudyConfig) -> StudyConfig:
    """A copy in which `cv` is the splitter that its `_target_` names."""
    settings = options.cv
    if not isinstance(settings, Mapping):
        return options
    from hydra.errors import InstantiationException
    from hydra.utils import instantiate

    if "_target_" not in settings:
        raise InputError(
            "study.cv: name the splitter, as in "
            "study.cv='{_target_:sklearn.model_selection.KFold,n_splits:3}'."
        )
    try:
        return replace(options, cv=instantiate(escaped(dict(settings)), _convert_="all"))
    except InstantiationException as error:
        raise InputError(
            f"study.cv: cannot make {settings['_target_']}. {one_line(error.__cause__ or error)}"
        ) from error


@contextmanager
def importing_users_code() -> Iterator[None]:
    """A script that exits when it is imported must not end the run as if all were well."""
    try:
        yield
    except SystemExit as error:
        frames = traceback.extract_tb(error.__traceback__)
        culprit = next((each for each in reversed(frames) if each.name == "<module>"), frames[-1])
        raise InputError(
            f"{culprit.filename}, line {culprit.lineno}, calls sys.exit while it is being loaded. "
            'Put that under `if __name__ == "__main__":`.'
        ) from error
