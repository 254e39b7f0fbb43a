"""The query language: text to a checked `Query`."""

from prismdb.query.statement import parse, parse_predicate
from prismdb.query.values import Parameters

__all__ = ["Parameters", "parse", "parse_predicate"]
