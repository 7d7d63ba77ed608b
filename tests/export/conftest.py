import pytest

import tugmap as tm


@pytest.fixture
def watch(closing):
    return lambda *arguments, **keywords: closing(tm.watch(*arguments, **keywords))


@pytest.fixture
def compare(closing):
    return lambda *arguments, **keywords: closing(tm.compare(*arguments, **keywords))
