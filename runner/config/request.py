"""From a checked configuration to what is to be run: this is where the data is read."""

from runner.config.models import build_model, task_hint
from runner.config.schema import Config
from runner.data import load_dataset, load_predictions
from runner.errors import InputError
from runner.experiment import build_study
from runner.models import Model, Saved
from runner.study import Study


def make_study(config: Config) -> Study:
    max_bytes = config.limits.file_bytes
    if config.study.kind == "score_predictions":
        data, saved = load_predictions(config.dataset, max_bytes=max_bytes)
        models = [Model(label, Saved(values)) for label, values in saved.items()]
    elif config.models:
        data = load_dataset(config.dataset, task_hint=task_hint(config.models), max_bytes=max_bytes)
        models = [build_model(label, each, data.task) for label, each in config.models.items()]
    else:
        raise InputError("model: none is chosen, or its file has no _target_. Try model=linear.")
    settings = {key: getattr(config, key) for key in ("metrics", "seed", "engine", "limits")}
    return build_study(data, models, config.study, **settings)
