import pytest

FILE = "dataset=file dataset.target=y dataset.path=t.csv"


def assert_refused(done, words, workdir):
    assert done.status == 2
    assert words in done.err
    assert len(done.err.splitlines()) <= 2
    assert not (workdir / "outputs").exists()


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("+experiment=split_swep", '"split_sweep"'),
        ("model=rigde", '"ridge"'),
        ("model=[linear,forest]", '"random_forest"'),
        ("model=linear,ridge", "'model=[linear,ridge]'"),
        ("dataset=irs", '"iris"'),
        ("dataset=houses.csv", "dataset.path=houses.csv"),
        ("dataset.path=houses.csv", "dataset=file"),
        ("metrics=[mse,rsme]", '"rmse"'),
        ("study.repeat=3", '"study.repeats"'),
        ("+study.repeat=3", '"study.repeats"'),
        ("stdy.repeats=3", '"study.repeats"'),
        ("repeats=3", '"study.repeats"'),
        ("model.alpha=3", "models.ridge.params.alpha"),
        ("modle=ridge", '"model'),
        ("+experimnt=holdout", '"+experiment"'),
        ("dataset.targt=y", '"dataset.target"'),
        ("model=ridge models.ridge.params.alfa=1", '"alpha"'),
        ("model=ridge models.ridge.alpha=1", '"models.ridge.params.alpha"'),
        ("model=ridge models.ridge.params.alpha=-1", "'alpha' parameter"),
        ("models.ridge.params.alpha=1", "Add model=ridge"),
        ("models.rige.params.alpha=1", '"ridge"'),
        ("study.sizes=[0.5,1.0]", "leaves no test row"),
        ("study.sizes=[506]", "at most 505 rows"),
        ("study.sizes=[0.001]", "no training row"),
        ("study.sizes=0.5,0.6", "-m"),
        ("study.sizes=[0.5", "study.sizes"),
        ("study.folds=3", "split_sweep does not use it"),
        ("study.repeats=0", "study.repeats"),
        ("study.repeats=1000000000", "limits.fits"),
        ("study=3", "study.KEY"),
        ("+experiment=cross_validation study.folds=1", "study.folds"),
        ("+experiment=cross_validation study.folds=500", "at most 442"),
        ("+experiment=validation_curve study.param=alfa", '"alpha"'),
        ("+experiment=validation_curve study.param=tol", "study.values"),
        ("seed=one", "seed"),
        ("n_jobs=0", "n_jobs"),
        ("engine=sklean", '"sklearn"'),
        ("backend=dusk", '"dask"'),
        ("scheduler=127.0.0.1:1", "backend=dask"),
        ("plot_formats=[jpg]", "plot_formats"),
        ("table_formats=[docx]", "table_formats"),
        ("budget=soon", "90s, 10m or 2h"),
        ("budget=0", "90s, 10m or 2h"),
        ("dataset.missing={age}", "{age:[0,-1]"),
        ("+experiment=cross_validation study.cv={n_splits:3}", "_target_"),
        ("+experiment=cross_validation study.cv._target_=sklearn.KFld", "sklearn.KFld"),
        ("extend=nowhere", "no manifest.json"),
        ("compare=[one]", "two runs"),
        ("runs=nowhere", "no folder"),
        ("runs=. seed=1", "no other key"),
        ("resume=a report=a", "cannot go together"),
        ("-m seed=1,2 budget=1m,2m", "one value"),
        ("holdout", "+experiment=holdout"),
        ("--multirn", "--help"),
        ("resume=nowhere", "no manifest.json"),
        ("-m model=linear,rigde", '"ridge"'),
        ("-m model=linear,ridge metrics=[rsme]", '"rmse"'),
        ("-m model=linear,ridge backend=dusk", '"dask"'),
    ],
)
def test_a_mistake_names_its_fix(line, words, cli, workdir):
    assert_refused(cli(line), words, workdir)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("study:\n  repeat: 3", '"study.repeats"'),
        ("study: {folds: 3}", "study.kind split_sweep does not use it"),
        ("sed: 3", '"seed"'),
        ("model: rigde", '"ridge"'),
        ("dataset: 3", "dataset"),
        ("models: [linear]", "models"),
        ("study: {kind: hold_out}", '"holdout"'),
        ("models: {m: {_target_: sklearn.linear_model.Rige}}", "cannot import"),
        ("models: {m: {_target_: sklearn.svm.SVC}}\ndataset: boston", "is for classification"),
        ("- 1", "keys and values"),
    ],
)
def test_a_mistake_in_yaml(text, words, cli, write, workdir):
    write("experiments/mine.yaml", text)
    assert_refused(cli("+experiment=mine"), words, workdir)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (None, "t.csv"),
        (b"", "empty"),
        (bytes(range(256)) * 9, "t.csv"),
        (b"x,z\n1,2\n3,4\n5,6\n7,9\n", 'no column "y"'),
        (b"x,y\n1,a\n3,a\n2,a\n9,a\n4,a\n", "dataset.target"),
        (b"x,y\n1,2.5\n2,3.5\n", "rows"),
        (b"x,y\n1,2.5\ninf,3.5\n4,1.5\n2,0.5\n7,9.5\n", "inf"),
        (b"x,x,y\n1,2,2.5\n3,1,3.5\n4,9,1.5\n2,2,0.5\n", '"x"'),
    ],
    ids=["missing", "empty", "binary", "no target", "one class", "few rows", "infinity", "twins"],
)
def test_a_bad_file(content, words, cli, workdir):
    if content is not None:
        (workdir / "t.csv").write_bytes(content)
    assert_refused(cli(FILE), words, workdir)
