"""Each link within the repository leads to a file that exists, and to a heading that it has."""

import re

import pytest
from pages import FENCE, PAGES


def prose(page):
    return FENCE.sub("", page.read_text())


def anchors(page):
    """As GitHub names them: "## From C++" is `from-c`."""
    headings = re.findall(r"(?m)^#+ (.*)$", prose(page))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def resolves(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    text = re.sub(r"`[^`]*`", "code", prose(page))  # `kernel[grid](x)` looks like a link.
    links = [link for link in re.findall(r"\]\(([^)\s]+)\)", text) if "://" not in link]
    assert [link for link in links if not resolves(page, link)] == []
