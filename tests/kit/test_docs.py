"""The docs' links lead somewhere, and the Chinese pages keep up with the English."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
FENCED = re.compile(r"^```\w*\n(.*?)^```", re.M | re.S)


def read(page):
    return page.read_text(encoding="utf-8")


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.+)", FENCED.sub("", read(page)), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def commands(text):
    lines = "".join(FENCED.findall(text)).splitlines() + re.findall(r"`(.+?)`", FENCED.sub("", text))
    code = (line.split("#")[0].strip() for line in lines)
    return [line for line in code if re.search(r"nnlm |uv (run|tool)|\w\(", line)]


def test_every_relative_link_resolves():
    broken = []
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for link in re.findall(r'(?:\]\(|src=")(?!https?:)([^)"]+)', FENCED.sub("", read(page))):
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {link}")
    assert not broken


@pytest.mark.parametrize("name", ["README", "docs/students"])
def test_a_chinese_page_has_the_commands_and_numbers_of_the_english(name):
    english, chinese = read(ROOT / f"{name}.md"), read(ROOT / f"{name}.zh.md")
    assert all("--language zh" in line for line in commands(chinese) if "start --" in line)
    as_in_english = [re.sub(r" --language zh|\.zh(?=\.zip)", "", line) for line in commands(chinese)]
    assert as_in_english == commands(english)
    number = re.compile(r"\d+(?:\.\d+)?")
    assert set(number.findall(chinese)) == set(number.findall(english))
