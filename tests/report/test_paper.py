import shutil
import subprocess

import pytest

import runner
from runner.report.paper import latex, markdown
from runner.report.view import View
from runner.report.views import views
from tests.reference import linear_table

HOSTILE = [
    r"\input{secret}",
    "50% & $x_1^2$ #~",
    "[1pt]",
    "*a|b*",
    '<b>--`"',
    "}{\n\\\\",
    "^^5cend",
    "é ß ą ð 日本 цена 🙂 R²",
]


@pytest.mark.parametrize(
    ("text", "as_latex", "as_markdown"),
    [
        (r"\x{y}", r"\textbackslash{}x\{y\}", r"\\x{y}"),
        ("5% & $a_b", r"5\% \& \$a\_b", r"5% &amp; \$a_b"),
        ("[a](b)", "{[}a](b)", r"\[a\](b)"),
        ("_a_|*", r"\_a\_\textbar{}{*}", r"\_a\_\|\*"),
        ("<i>\n", r"\textless{}i\textgreater{}\textbackslash{}n", r"&lt;i&gt;\\n"),
        ("-1 to -2e-05", "$-$1 to $-$2e-05", "-1 to -2e-05"),
    ],
)
def test_text_stays_text(text, as_latex, as_markdown):
    view = View("Title", ["model", "MSE"], [[text, "1"]])
    assert latex(view).splitlines()[5] == rf"{as_latex} & 1 \\"
    assert markdown(view).splitlines()[2:] == [
        "| model | MSE |",
        "| :-- | --: |",
        f"| {as_markdown} | 1 |",
    ]


def test_a_run_writes_the_formats_that_were_asked_for(cli):
    folder = cli("+experiment=holdout table_formats=[md,tex]").folder
    tested = runner.load(folder).summary.query("model == 'linear' and subset == 'test'")
    score = f"{tested['estimate'].iloc[0]:,.0f}"
    assert f"| linear | test | {score} |" in (folder / "tables" / "scores.md").read_text("utf-8")
    assert f"linear & test & {score} &" in (folder / "tables" / "scores.tex").read_text("utf-8")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_the_latex_compiles_with_hostile_labels(tmp_path):
    X, y = linear_table()
    results = runner.holdout(dict.fromkeys(HOSTILE, "linear"), X, y, metrics={HOSTILE[1]: "r2"})
    tables = "\n".join(map(latex, views(results._record)))
    source = f"\\documentclass{{article}}\\begin{{document}}\n{tables}\n\\end{{document}}"
    (tmp_path / "paper.tex").write_text(source, encoding="utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout
