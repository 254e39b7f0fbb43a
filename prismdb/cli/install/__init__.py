"""`prismdb install` and `prismdb uninstall`: a coding agent's MCP server and hooks."""

from prismdb.cli.install.commands import install, uninstall

__all__ = ["install", "uninstall"]
