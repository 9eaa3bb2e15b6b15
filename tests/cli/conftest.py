import sys

import pytest


@pytest.fixture
def undrawn(monkeypatch):
    """Spares a test the plots and the page, which take longer than its fits."""
    monkeypatch.setattr("runner.store.runs.write_pages", lambda *_: None)


@pytest.fixture
def counted(write, workdir, monkeypatch):
    """The model `counted`, from a module of the user's. Returns how many fits it has made."""
    monkeypatch.delitem(sys.modules, "counting", raising=False)
    write(
        "counting.py",
        "from sklearn.base import BaseEstimator, RegressorMixin\n"
        "class Counted(RegressorMixin, BaseEstimator):\n"
        "    def fit(self, X, y):\n"
        "        with open('fits.log', 'a') as log:\n"
        "            log.write('.')\n"
        "        self.mean_ = y.mean()\n"
        "        return self\n"
        "    def predict(self, X):\n"
        "        return self.mean_ + X[:, 0]\n",
    )
    write("conf/model/counted.yaml", "_target_: counting.Counted")
    write("fits.log", "")
    return lambda: (workdir / "fits.log").stat().st_size
