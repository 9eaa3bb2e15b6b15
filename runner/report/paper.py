"""The report's tables as Markdown and LaTeX."""

import re
import unicodedata
from collections.abc import Callable

from runner.errors import printable
from runner.report.view import View

ROWS_PER_PAGE = 45  # a tabular cannot break across pages
MARKDOWN_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}
# An underscore within a word is plain text.
MARKDOWN_SPECIALS = re.compile(r"[\\`*\[\]|~$#]|(?<![^\W_])_|_(?![^\W_])|:(?=//)")
LATEX = {char: f"\\{char}" for char in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\`{}",
    # At the start of a row, these would be read as arguments of the line break before them.
    "[": "{[}",
    "*": "{*}",
    "–": r"\textendash{}",
    "—": r"\textemdash{}",
    "…": r"\ldots{}",
    "−": "$-$",
    "±": r"$\pm$",
    "×": r"$\times$",
    "µ": r"$\mu$",
    "°": r"$^\circ$",
    "²": "$^2$",
    "³": "$^3$",
}
# What pdfLaTeX sets with no package: these letters, and these accents on an ASCII letter.
LATEX_LETTERS = set("ßæÆøØœŒłŁı‘’“”£€")
LATEX_ACCENTS = set("\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327")


def markdown(view: View) -> str:
    rule = [":--" if column < view.n_labels else "--:" for column in range(len(view.header))]
    header, *rows = ([_markdown_text(cell) for cell in row] for row in [view.header, *view.rows])
    lines = (f"| {' | '.join(row)} |\n" for row in [header, rule, *rows])
    return f"{_markdown_text(view.title)}\n\n{''.join(lines)}"


def latex(view: View) -> str:
    """Bare tabulars that need no package, to `\\input` into a `table`."""
    columns = "".join("l" if column < view.n_labels else "r" for column in range(len(view.header)))
    header, *rows = (
        " & ".join(map(_latex_text, row)) + " \\\\\n" for row in [view.header, *view.rows]
    )
    pages = (
        f"\\begin{{tabular}}{{{columns}}}\n\\hline\n{header}\\hline\n"
        f"{''.join(rows[start : start + ROWS_PER_PAGE])}\\hline\n\\end{{tabular}}\n"
        for start in range(0, max(len(rows), 1), ROWS_PER_PAGE)
    )
    return f"% {_latex_text(view.title)}\n" + "\n".join(pages)


TABLE_FORMATS: dict[str, Callable[[View], str]] = {"md": markdown, "tex": latex}


def _markdown_text(text: str) -> str:
    escaped = MARKDOWN_SPECIALS.sub(r"\\\g<0>", printable(text))
    return "".join(MARKDOWN_ENTITIES.get(char, char) for char in escaped)


def _latex_text(text: str) -> str:
    signed = re.sub(r"(?<!\S)-(?=\d)", "−", unicodedata.normalize("NFC", printable(text)))
    return re.sub("-(?=-)", "-{}", "".join(map(_latex_char, signed)))


def _latex_char(char: str) -> str:
    if char in LATEX:
        return LATEX[char]
    if char.isascii() or char in LATEX_LETTERS:
        return char
    letter, *accents = list(unicodedata.normalize("NFD", char))
    if ord(char) < 0x180 and letter.isascii() and set(accents) <= LATEX_ACCENTS:
        return char
    # XeLaTeX and LuaLaTeX set the character itself; pdfLaTeX would stop at it.
    return f"\\ifdefined\\Umathchar {char}\\else{{[}}U+{ord(char):04X}]\\fi{{}}"
