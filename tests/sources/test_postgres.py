import traceback
from datetime import UTC, date, datetime
from functools import partial

import pytest

from evalspec.errors import DataError, EvalspecError, SpecError
from evalspec.sources.table import Use
from tests.sources.servers import HOST, PASSWORD, Relay, free_ports, leaks

Y = {"y": "number"}
MANY = "SELECT n AS y FROM generate_series(1, 100000) AS n"


@pytest.fixture
def db(read, postgres):
    return partial(read.file, (), database="${DB}")


@pytest.fixture
def failure(db, capfd):
    """The error of a read, which shows the URL nowhere: not even in a dump of variables."""

    def message(kind=DataError, query=MANY):
        with pytest.raises(kind) as caught:
            db(Y, query=query)
        assert (caught.value.__cause__, caught.value.__context__) == (None, None)
        report = traceback.TracebackException.from_exception(caught.value, capture_locals=True)
        shown = "".join([*report.format(), *capfd.readouterr()])
        assert not leaks(shown) and HOST not in shown
        return str(caught.value)

    return message


@pytest.fixture
def reader(postgres, monkeypatch):
    """Logs in as an ordinary user."""
    postgres.run("CREATE USER reader PASSWORD 'plain'", "GRANT ALL ON SCHEMA public TO reader")
    monkeypatch.setenv("DB", postgres.url("reader", "plain"))
    yield
    postgres.run("DROP OWNED BY reader CASCADE", "DROP USER reader")


def test_numeric_keeps_its_digits(db):
    query = """SELECT 0.123456789012345678::numeric AS y, 1e-20::numeric AS tiny, 12.34::money AS m,
        12345678901234567891.00::numeric(30, 2) AS id"""
    kinds = {"y": "number", "tiny": "number", "m": "number", "id": "text"}
    assert db(kinds, query=query) == [(0.123456789012345678, 1e-20, 12.34, "12345678901234567891")]


def test_numeric_as_a_key_and_a_number_ignores_the_decimal_mark(read, postgres):
    table = read.open((), database="${DB}", query="SELECT 1.1250 AS y", decimal=",")
    rows = table.read([Use("y", "text"), Use("y", "number")])
    assert rows.content.select(f.name for f in rows.fields.values()).row(0) == ("1.125", 1.125)


def test_other_types(db, postgres):
    postgres.run(
        "CREATE TYPE size AS ENUM ('S')",
        "CREATE DOMAIN units AS numeric",
        """CREATE TABLE t AS SELECT 'S'::size AS k, 2.5::units AS y, 'ab'::char(4) AS code,
        '00000000-0000-0000-0000-000000000001'::uuid AS id, true AS promo,
        'infinity'::date AS until, '2025-03-01 01:00+01'::timestamptz AS at,
        int4range(1, 2) AS unused, array[point(1, 2)] AS nested""",
    )
    kinds = dict.fromkeys(("k", "code", "id"), "text") | dict.fromkeys(("until", "at"), "time")
    assert db(kinds | Y | {"promo": "flag"}, table="public.t") == [
        (
            *("S", "ab", "00000000-0000-0000-0000-000000000001"),
            *(date(9999, 12, 31), datetime(2025, 3, 1, tzinfo=UTC), 2.5, True),
        )
    ]


def test_only_the_used_columns_need_rights(db, postgres, reader, refusal):
    postgres.run("CREATE TABLE t AS SELECT 1 AS y, 2 AS salary", "GRANT SELECT (y) ON t TO reader")
    assert db(Y, table="t") == [(1,)]
    assert "permission denied" in refusal(db, {"salary": "number"}, table="t")


@pytest.mark.parametrize(
    "body",
    [
        "DELETE FROM t",
        "PERFORM nextval('s')",
        "SET TRANSACTION READ WRITE; DELETE FROM t",
        "PERFORM set_config('transaction_read_only', 'off', false); DELETE FROM t",
        "DELETE FROM t; COMMIT",
    ],
)
@pytest.mark.parametrize("what", [{"query": "SELECT f() AS y"}, {"table": "v"}])
def test_a_function_writes_nothing(db, postgres, reader, refusal, body, what):
    postgres.run(
        "SET ROLE reader",
        "CREATE TABLE t AS SELECT 1 AS y",
        "CREATE SEQUENCE s",
        f"CREATE FUNCTION f() RETURNS int LANGUAGE plpgsql AS $$BEGIN {body}; RETURN 1; END$$",
        "CREATE VIEW v AS SELECT f() AS y",
    )
    assert "only reads" in refusal(db, Y, **what)
    assert postgres.run("SELECT y, is_called FROM t, s") == [(1, False)]


def test_a_function_that_reads_is_allowed(db, postgres, reader, capfd):
    body = "RAISE WARNING 'chatter'; RETURN 1 + 0 * random()"
    postgres.run(f"CREATE FUNCTION f() RETURNS int LANGUAGE plpgsql AS $$BEGIN {body}; END$$")
    assert db(Y, query="SELECT f() + 0 * random() AS y, 1 AS system") == [(1,)]
    assert "chatter" not in capfd.readouterr().err


@pytest.mark.parametrize(
    "call",
    [
        "lo_export(1234, 'made')",
        "pg_catalog.\"lo_export\" /**/ (1234, 'made')",
        "U&\"lo\\005Fexport\"(1234, 'made')",
        "query_to_xml('SELECT lo_' || 'export(1234, ''made'')', true, true, '')",
        "('made').pg_create_physical_replication_slot",
        "exporter()",
    ],
)
def test_a_superuser_leaves_nothing_on_the_server(db, postgres, call):
    postgres.run(
        "SELECT lo_unlink(oid) FROM pg_largeobject_metadata",
        "SELECT lo_create(1234)",
        """CREATE FUNCTION exporter() RETURNS int LANGUAGE plpgsql AS $$BEGIN EXECUTE
        format('COPY (SELECT 1) TO %L', current_setting('data_directory') || '/made');
        RETURN 1; END$$""",
    )
    with pytest.raises(EvalspecError, match=r"could change the server|Write it plainly"):
        db({"y": "text"}, query=f"SELECT {call} AS y")
    traces = "SELECT pg_stat_file('made', true) IS NULL, count(*) FROM pg_replication_slots"
    assert postgres.run(traces) == [(True, 0)]


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"password": PASSWORD + "x"}, "the user or password was refused"),
        ({"user": "Zq7x"}, "the user or password was refused"),
        ({"database": "Zq7x"}, "the server has no such database"),
        ({"database": "postgres?Zq7x=1"}, "the URL is malformed"),
        ({"database": "postgres%Zq7x"}, "the URL is malformed"),
        ({"database": "postgres?sslmode=require"}, "TLS could not be set up"),
    ],
)
def test_a_login_that_fails(postgres, monkeypatch, failure, change, reason):
    monkeypatch.setenv("DB", postgres.url(**change))
    assert failure() == f"${{DB}} cannot be reached: {reason}. Check the server, and the URL in DB."


@pytest.mark.parametrize(
    "url",
    ["", f"postgresql://u:{PASSWORD}@{HOST}/d", f"postgresql://u:Zq7x/Wv3k@{HOST}/d", "Zq7x"],
    ids=["unset", "at", "slash", "word"],
)
def test_a_url_that_is_not_one(monkeypatch, failure, url):
    monkeypatch.setenv("DB", url)
    assert "postgresql://USER:PASSWORD@HOST" in failure(SpecError)


def test_a_refused_connection(postgres, monkeypatch, failure):
    monkeypatch.setenv("DB", postgres.url(port=free_ports(1)[0]))
    assert "nothing is listening at that address" in failure()


@pytest.mark.parametrize(
    ("share", "hang", "reason"),
    [
        (0, False, "cannot be reached"),
        (0, True, "the server did not answer in time"),
        (0.5, False, "stopped before the last row"),
        (0.5, True, "sent nothing for 3 seconds"),
        (0.99999, False, "stopped before the last row"),
    ],
)
def test_a_connection_that_drops_or_hangs(db, postgres, monkeypatch, failure, share, hang, reason):
    with Relay(postgres.port) as whole:
        monkeypatch.setenv("DB", postgres.url(port=whole.port))
        assert len(db(Y, query=MANY)) == 100000
    with Relay(postgres.port, int(whole.sent * share), hang) as relay:
        monkeypatch.setenv("DB", postgres.url(port=relay.port))
        monkeypatch.setenv("EVALSPEC_TIMEOUT", "3" if hang else "60")
        assert reason in failure()


def test_a_query_that_is_given_up_is_cancelled(postgres, monkeypatch, failure):
    monkeypatch.setenv("EVALSPEC_TIMEOUT", "3")
    assert "raise EVALSPEC_TIMEOUT" in failure(query="SELECT 1 AS y FROM pg_sleep(600)")
    assert postgres.run("SELECT pid FROM pg_stat_activity WHERE wait_event = 'PgSleep'") == []


@pytest.mark.parametrize("seconds", ["soon", "0", "inf"])
def test_a_timeout_that_is_not_one(monkeypatch, failure, seconds):
    monkeypatch.setenv("EVALSPEC_TIMEOUT", seconds)
    assert failure(SpecError).startswith("Set EVALSPEC_TIMEOUT to a number of seconds")
