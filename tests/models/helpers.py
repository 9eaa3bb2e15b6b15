import numpy as np

from runner.config.models import build_model
from runner.engines import Batch
from runner.experiment import build_study
from runner.splits import Split
from runner.study import StudyConfig


def model_and_batch(source, data, train, test, dropped=()):
    """A model as the engines get it, and a batch of this one split."""
    model = build_model("m", source, data.task).without(dropped)
    study = build_study(data, [model], StudyConfig("holdout"))
    return study.models[0], Batch(study, [Split(np.asarray(train), np.asarray(test))])
