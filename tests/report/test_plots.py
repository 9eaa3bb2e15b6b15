import io

import numpy as np
import pytest
from matplotlib import font_manager
from matplotlib.figure import Figure
from PIL import Image

import runner
from runner.report import fonts
from runner.report.files import report_files
from runner.report.plots.style import palette
from tests.reference import estimate, findings, linear_table, own

X, Y = linear_table()


@pytest.fixture(scope="module")
def sweep():
    return runner.split_sweep("linear", X, Y, repeats=50)


def height_used(axes, line):
    return np.ptp(line.get_ydata()) / np.ptp(axes.get_ylim())


def test_the_curve_shows_the_shape_of_the_estimates(sweep):
    main = sweep.plot().axes[0]
    train, test = main.lines[:2]
    assert (train.get_linestyle(), test.get_linestyle()) == ("--", "-")
    assert test.get_ydata().tolist() == estimate(sweep, "mse")["estimate"].tolist()
    assert height_used(main, test) > 0.15
    assert np.ptp(main.get_ylim()) < estimate(sweep, "mse")["sd"].mean() * 2


def test_single_repeats_and_their_running_mean_stand_beside_it(sweep):
    _, single, settling = sweep.plot().axes
    scores, faint = own(sweep), single.collections[0].get_segments()
    assert len(faint) == 40
    assert faint[7][:, 1].tolist() == scores.query("repeat == 7")["mse"].tolist()
    running = scores.query("train_size == 0.8")["mse"].expanding().mean()
    np.testing.assert_allclose(settling.lines[0].get_ydata(), running)


def test_the_advised_sizes_and_the_best_value_are_marked(sweep):
    advice, (mark,) = findings(sweep, "split_size")[0]["numbers"], sweep.plot().axes[0].patches
    ends = mark.get_x(), mark.get_x() + mark.get_width()
    assert ends == pytest.approx((advice["low"], advice["high"]))
    curve = runner.validation_curve("knn", X, Y, param="n_neighbors", values=[1, 5, 60], repeats=1)
    (star,) = (line for line in curve.plot().axes[0].lines if line.get_marker() == "*")
    assert star.get_xdata()[0] == findings(curve, "score")[0]["numbers"]["best_value"] == 5


def test_several_models_neither_hide_nor_squash_one_another():
    models = {"a": "linear", "b": "linear", "c": "ridge", "tree": "tree"}
    figure = runner.split_sweep(models, X, Y * 0.2 + np.sign(X[:, 0]), repeats=5).plot()
    main = figure.axes[0]
    tested = [line for line in main.lines if line.get_linestyle() == "-"]
    assert len({line.get_color() for line in tested}) == len(main.collections) == 4
    assert tested[0].get_linewidth() > tested[1].get_linewidth() + 1
    assert np.ptp([line.get_ydata() for line in tested]) > 0.4 * np.ptp(main.get_ylim())


def test_a_training_curve_far_from_the_test_curve_gets_its_own_panel():
    results = runner.split_sweep("tree", *linear_table(1000, 1), sizes=[0.5, 0.6], repeats=20)
    main, _, trained, _ = results.plot().axes
    assert "--" not in [line.get_linestyle() for line in main.lines]
    assert trained.lines[0].get_linestyle() == "--"


def test_the_hardest_row_is_the_planted_one():
    y = Y + 30 * (np.arange(len(Y)) == 17)
    (axes,) = runner.holdout("linear", X, y, repeats=30).plot("rows").axes
    assert axes.get_yticklabels()[0].get_text() == "row 17"


def test_a_plot_goes_on_the_callers_axes(sweep):
    figure = Figure()
    left, *others = figure.subplots(1, 4)
    assert sweep.plot(ax=left) is figure
    assert left.lines[1].get_ydata().tolist() == estimate(sweep, "mse")["estimate"].tolist()
    assert left.get_legend() and not any(each.has_data() for each in others)
    sweep.plot(ax=others)
    assert all(each.has_data() for each in others) and len(figure.axes) == 4
    with pytest.raises(runner.InputError, match="ax:"):
        sweep.plot(ax=figure)


def test_files_are_fit_for_print_and_the_page_stays_small(sweep):
    files = {path.as_posix(): data for path, data in report_files(sweep._record, ["pdf"])}
    image = Image.open(io.BytesIO(files["plots/curve.png"]))
    assert image.info["dpi"][0] == pytest.approx(300, abs=0.01) and image.width > 2000
    assert b"/FontFile2" in files["plots/curve.pdf"]
    assert b"/Type3" not in files["plots/curve.pdf"]
    assert len(files["report.html"]) < 300_000


def test_a_model_keeps_its_colour():
    together = palette(["mine", "knn", "linear"])
    assert together["knn"] == palette(["knn"])["knn"]
    assert len(set(together.values())) == 3


@pytest.fixture
def installed_fonts(monkeypatch):
    def install(*families):
        paths = [font_manager.findfont(family) for family in families]
        monkeypatch.setattr(font_manager, "findSystemFonts", lambda: paths)
        fonts._search.cache_clear()

    yield install
    fonts._search.cache_clear()


@pytest.mark.filterwarnings("error:Glyph")
def test_an_installed_font_draws_what_the_usual_one_lacks(installed_fonts):
    label = "の"  # STIX, which comes with matplotlib, has this one kana
    results = runner.holdout({label: "linear"}, X, Y)
    installed_fonts("STIXGeneral")
    assert "no installed font" not in repr(results)
    results.plot("metrics").savefig(io.BytesIO())  # a missing glyph would warn, and so fail
    installed_fonts()
    assert f"boxes for {label}: no installed font" in repr(results)


def test_large_errors_are_shown_without_exponents():
    results = runner.split_sweep("linear", X, 1e5 * Y, sizes=[0.5, 0.8], repeats=10)
    assert "e+" not in repr(results)
    assert "billion" in findings(results, "score")[0]["message"]
    figure = results.plot()
    figure.to_image()
    axis = figure.axes[0].yaxis
    assert not axis.get_offset_text().get_text()
    labels = [each.get_text() for each in axis.get_ticklabels()]
    ticks = [float(each.replace("M", "e6").replace("B", "e9")) for each in labels]
    assert ticks == pytest.approx(list(axis.get_ticklocs()))


def test_sizes_with_a_horizon_stand_where_they_were_asked_for():
    time = np.arange(len(Y))
    results = runner.split_sweep("linear", X, Y, sizes=[0.5, 0.8], time=time, horizon=3, origins=3)
    assert results.plot().axes[0].lines[0].get_xdata().tolist() == [0.5, 0.8]


def test_residuals_of_all_models_share_a_scale():
    first, second = runner.holdout(["linear", "tree"], X, Y).plot("residuals").axes
    assert first.get_ylim() == second.get_ylim()


def test_the_hardest_rows_of_classes_are_the_most_confidently_wrong():
    labels = np.random.default_rng(0).random(len(Y)) < 0.3
    results = runner.cross_validation("linear", X, labels, repeats=2)
    wrong = results.rows.query("model == 'linear' and mean_loss == 1")
    doubt = (wrong["actual"].astype(float) - wrong["mean_prediction"]).abs()
    shown = [each.get_text().split()[1] for each in results.plot("rows").axes[0].get_yticklabels()]
    assert shown == wrong["row"][doubt.nlargest(10).index].astype(str).tolist()
