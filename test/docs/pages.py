"""Reads the fenced blocks and the links of the project's Markdown pages.

The words after a block's opening fence say what test_pages.py does with it:

    c farm.pc         any language and a file name: written to that file
    c life/life.pc    a file of the project: a quotation, in which a line of `...` marks a gap
    sh                run by bash, and must succeed; `sh fails` must fail; `sh needs=dot,gdb` needs those programs
    output            what the last sh block printed; `...` matches any text in a line, or alone any lines
    output varies     the same, with any number in the place of each number
"""

import re
from dataclasses import dataclass
from textwrap import dedent

from support import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
FENCED = re.compile(r"^( *)(`{3,})([^`\n]*)\n(.*?)^\1\2 *$", re.MULTILINE | re.DOTALL)
NUMBER = r"-?\d+(?:[.,]\d+)*(?:e[-+]?\d+)?"


@dataclass
class Block:
    line: int
    language: str
    words: list[str]
    text: str

    @property
    def file_name(self):
        return next((word for word in self.words if "." in word or word == "Makefile"), None)

    @property
    def needs(self):
        return [name for word in self.words if word.startswith("needs=") for name in word[6:].split(",")]


def blocks_of(text):
    blocks = []
    for fence in FENCED.finditer(text):
        language, *words = fence[3].split() or [""]
        body = re.sub(f"(?m)^{fence[1]}", "", fence[4])
        blocks.append(Block(text.count("\n", 0, fence.start()) + 1, language, words, body))
    return blocks


def tidy_lines(text):
    return [" ".join(line.split()) for line in text.splitlines() if line.strip()]


def output_matches(expected, actual, varies=False):
    def literal(text):
        if varies:
            return NUMBER.join(map(re.escape, re.split(NUMBER, text)))
        return re.escape(text)

    pattern = "".join(r"(?:.*\n)*?" if line == "..." else ".*".join(map(literal, line.split("..."))) + "\n"
                      for line in tidy_lines(expected))
    return re.fullmatch(pattern, "".join(line + "\n" for line in tidy_lines(actual))) is not None


def is_quoted_from(quotation, source):
    rest = "\n" + "\n".join(tidy_lines(source)) + "\n"
    for piece in re.split(r"(?m)^ *\.\.\. *$", dedent(quotation)):
        if lines := tidy_lines(piece):
            _, found, rest = rest.partition("\n" + "\n".join(lines) + "\n")
            if not found:
                return False
            rest = "\n" + rest
    return True


def links_of(text):
    prose = re.sub(r"`[^`\n]*`", "", FENCED.sub("", text))
    return re.findall(r"\]\(([^)\s]+)", prose) + re.findall(r'(?:src|href)="([^"]+)"', prose)


def anchors_of(text):
    """The anchors that GitHub gives the headings."""
    anchors = []
    for heading in re.findall(r"(?m)^#+ +(.*?) *$", FENCED.sub("", text)):
        plain = re.sub(r"[^\w\- ]", "", re.sub(r"\]\([^)]*\)", "", heading).lower()).replace(" ", "-")
        anchors.append(plain)
    return {anchor + (f"-{repeat}" if repeat else "") for anchor in anchors for repeat in range(anchors.count(anchor))}
