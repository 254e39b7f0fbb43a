"""The command line. Each command wraps a public method."""

import click

from prismdb.cli.group import Commands

# Each command, in the order of the help, with the module that has it.
_MODULES = {
    "add": "add",
    "describe": "describe",
    **dict.fromkeys(("recall", "profile", "search"), "reading"),
    "query": "query",
    "ask": "ask",
    "show": "reading",
    "stats": "stats",
    "browse": "browse",
    **dict.fromkeys(("hide", "unhide"), "privacy"),
    "forget": "forget",
    "redact": "redact",
    **dict.fromkeys(("verify", "maintain", "reindex", "backup", "export", "restore", "split"), "care"),
    "mcp": "mcp",
    "hook": "hook",
    **dict.fromkeys(("install", "uninstall"), "install"),
}


@click.group(
    cls=Commands, modules=_MODULES, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110}
)
@click.version_option(package_name="prismdb-memory", prog_name="prismdb")
def main() -> None:
    """A single-file memory for agents that answers with exact, cited quotes.

    FILE may also be a folder with a file for each scope. To make one, end its name with a slash.

    \b
      prismdb add memory.prism chat.json
      prismdb recall memory.prism "Where do I live?"
    """
