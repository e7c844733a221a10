"""Browsers for the tests of a model's page."""

import re
from contextlib import contextmanager

import pytest
from browsers import BROWSERS, tab_in


@pytest.fixture(scope="module")
def chromium():
    with tab_in("chromium") as tab:
        yield tab


@pytest.fixture(scope="module")
def firefox():
    with tab_in("firefox") as tab:
        yield tab


@pytest.fixture(params=BROWSERS)
def browser(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def tab(chromium):
    return chromium.page


@pytest.fixture
def opened(tab, tmp_path):
    """Opens a report's card, or a file, and afterwards insists that it fetched nothing and had no error."""
    requests, errors = [], []
    listeners = {
        "request": lambda request: requests.append(request.url),
        "pageerror": lambda error: errors.append(error),
        "console": lambda message: errors.append(message.text),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)

    @contextmanager
    def open_card(report, width=1280):
        path = tmp_path / "card.html"
        if report is not None:
            report.save(path)
        tab.set_viewport_size({"width": width, "height": 800})
        tab.goto(path.as_uri())
        assert errors == []
        yield tab
        assert not re.search("NaN|undefined|null", tab.inner_text("main"))
        assert (set(requests), errors) == ({path.as_uri()}, [])

    yield open_card
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
