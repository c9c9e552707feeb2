"""The SQL that every database is sent."""

from collections.abc import Mapping

from evalspec.errors import SpecError

QUERY_RULE = "A `query` is one SELECT statement that only reads."


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def select(columns: Mapping[str, str], relation: str) -> str:
    listed = ", ".join(f"{value} AS {name}" for name, value in columns.items())
    return f"SELECT {listed} FROM {relation} AS q"


def finite(time: str) -> str:
    """A date or timestamp, with infinity as the first or last day that every reader can hold."""
    return (
        f"CASE WHEN isfinite({time}) THEN {time} WHEN {time} > '2000-01-01' THEN '9999-12-31'"
        f" WHEN {time} < '2000-01-01' THEN '0001-01-01' END"
    )


def subquery(query: str, dialect: str, label: str) -> str:
    """A query in brackets, where a database takes nothing but a SELECT."""
    # sqlglot is slow to import, and a `table` does not need it.
    from sqlglot import TokenType, tokenize
    from sqlglot.errors import TokenError

    def refusal(fault: str) -> SpecError:
        return SpecError(f"The query on {label} {fault}. {QUERY_RULE}")

    try:
        tokens = tokenize(query, dialect)
    except TokenError:
        raise refusal("has a quote or comment that is not closed") from None
    while tokens and tokens[-1].token_type == TokenType.SEMICOLON:
        query = query[: tokens.pop().start]
    if any(token.token_type == TokenType.SEMICOLON for token in tokens):
        raise refusal("has several statements")
    starts = ("SELECT", "WITH", "VALUES", "TABLE", "FROM", "PIVOT", "UNPIVOT", "(")
    if not tokens or tokens[0].text.upper() not in starts or "\0" in query:
        raise refusal("is not a SELECT")
    depth = 0
    for token in tokens:
        depth += (token.token_type == TokenType.L_PAREN) - (token.token_type == TokenType.R_PAREN)
        if depth < 0:
            break
    if depth:
        raise refusal("has brackets that do not pair up")
    return f"(\n{query}\n)"  # The line break ends a comment.
