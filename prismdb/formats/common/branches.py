"""Edits and retries make a conversation a tree. Only the branch that the user kept is imported."""

from collections.abc import Mapping

ABANDONED = "abandoned branch"
EMPTY_CONVERSATION = "empty conversation"


def path_to(leaf: str | None, parents: Mapping[str, str | None]) -> list[str]:
    """From the root down to the leaf. A missing parent or a cycle ends the walk."""
    path: dict[str, None] = {}
    while leaf is not None and leaf in parents and leaf not in path:
        path[leaf] = None
        leaf = parents[leaf]
    return list(reversed(path))


def newest_leaf(parents: Mapping[str, str | None], times: Mapping[str, float]) -> str | None:
    """Among equals, the one that comes last in the file."""
    inner = set(parents.values())
    leaves = [node for node in parents if node not in inner] or list(parents)
    return max(reversed(leaves), key=lambda node: times.get(node, 0.0), default=None)
