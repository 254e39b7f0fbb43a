"""Parts of a query as text, for plans. It is only ever shown, never run."""

from datetime import datetime

from prismdb.model.query import And, Column, Comparison, Constant, Contains, In, IsNull, Like, Not, Or, Predicate, Value

_SHOWN_CHARS = 80
_SHOWN_VALUES = 10


def show_value(value: Column | Value) -> str:
    match value:
        case None:
            return "NULL"
        case bool():
            return str(value).upper()
        case datetime():
            return show_value(value.isoformat().replace("+00:00", "Z"))
        case str():
            cut = value if len(value) <= _SHOWN_CHARS else value[:_SHOWN_CHARS] + "..."
            return "'" + cut.replace("'", "''") + "'"
    return str(value)


def show_predicate(predicate: Predicate) -> str:
    match predicate:
        case Comparison(column, sign, other):
            return f"{column} {sign} {show_value(other)}"
        case In(column, values):
            more = [f"and {len(values) - _SHOWN_VALUES:,} more"] if len(values) > _SHOWN_VALUES else []
            return f"{column} IN ({', '.join([*map(show_value, values[:_SHOWN_VALUES]), *more])})"
        case Contains(column, value):
            return f"{show_value(value)} IN {column}"
        case Like(column, pattern, escape, ignore_case):
            escaping = f" ESCAPE {show_value(escape)}" if escape else ""
            return f"{column} {'ILIKE' if ignore_case else 'LIKE'} {show_value(pattern)}{escaping}"
        case IsNull(column):
            return f"{column} IS NULL"
        case Constant(truth):
            return show_value(truth)
        case Not(operand):
            return f"NOT ({show_predicate(operand)})"
        case And(operands):
            return " AND ".join(
                f"({show_predicate(operand)})" if isinstance(operand, Or) else show_predicate(operand)
                for operand in operands
            )
        case Or(operands):
            return " OR ".join(map(show_predicate, operands))
