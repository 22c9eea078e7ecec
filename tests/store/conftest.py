import itertools

import pytest

from tests.support.postgres import postgres_server
from tests.support.stores import shrink


@pytest.fixture(scope="session")
def new_database():
    """`new_database()` gives the URL of an empty PostgreSQL database."""
    import psycopg

    numbers = itertools.count()
    with postgres_server() as url:

        def make():
            name = f"store_{next(numbers)}"
            with psycopg.connect(url, autocommit=True) as connection:
                connection.execute(f"CREATE DATABASE {name}")
            return f"{url.rpartition('/')[0]}/{name}"

        yield make


@pytest.fixture
def small(buyer):
    return shrink(buyer)


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.slow)])
def either(request, small):
    """A small buyer, once on each database."""
    if request.param == "postgresql":
        small.settings["database"] = request.getfixturevalue("new_database")()
    small.save()
    return small


@pytest.fixture
def stored(either):
    either.pin()
    return either
