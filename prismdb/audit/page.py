"""A pack as one self-contained page, and as a table for notebooks."""

from collections.abc import Iterable, Sequence
from heapq import nlargest
from importlib.resources import files

from prismdb.audit.backdrop import Backdrop, History, Quoted, find_quoted
from prismdb.audit.cards import cards, when
from prismdb.audit.markup import Html, tag
from prismdb.audit.timeline import timeline
from prismdb.packs.pack import EvidencePack, Link
from prismdb.packs.rendering import CUT, NO_EVIDENCE, WEAK, speaker
from prismdb.text.tokens import count_tokens

_OPENING_CHARS = 400
_LIKELIEST = 3
_SAMPLE_CHARS = 4000  # of each quoted message
_USUAL_CHARS_PER_TOKEN = 4
# Escaping is what keeps stored text inert. This is a second line: no script runs and nothing is fetched.
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'"


def page(pack: EvidencePack, drawn: Html) -> str:
    question = _opening(pack.trace["question"])
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", f"Evidence: {question}"),
        tag("style", Html(files(__package__).joinpath("page.css").read_text("utf-8"))),
    )
    main = tag("main", tag("p.brand", "prismdb evidence"), tag("h1", question, dir="auto"), drawn)
    return "<!doctype html>\n" + tag("html", head, tag("body", main), lang="en") + "\n"


def evidence(pack: EvidencePack, backdrops: Sequence[Backdrop], link: Link | None) -> Html:
    return tag(
        "div.evidence",
        _facts(pack),
        _likeliest(pack),
        _overview(pack, backdrops) if backdrops else None,
        tag("p.panel.nothing", WEAK) if pack.confidence == "weak" else None,
        tag("h2", "Quotes, in their source") if pack.found else tag("p.panel.nothing", NO_EVIDENCE),
        cards(pack, backdrops, link),
        tag("details", tag("summary", "The pack as the model reads it"), tag("pre.panel", pack.text)),
    )


def notebook_table(pack: EvidencePack) -> str:
    """It sets no colours, so that it suits any theme, and its classes keep MathJax off the dollar signs."""
    cell = "text-align:start;vertical-align:top;"
    rows = (
        tag(
            "tr",
            tag("th", f"[{item.mark}]", style=cell, title=item.pointer),
            (tag("td", fact, style=f"{cell}white-space:nowrap;opacity:.7") for fact in (when(item), speaker(item))),
            tag(
                "td",
                CUT * item.cut_before + item.text + CUT * item.cut_after,
                style=f"{cell}white-space:pre-wrap;overflow-wrap:anywhere",
                dir="auto",
            ),
        )
        for item in pack.items
    )
    summary = f"{_counted(len(pack.items), 'quote')}, {_counted(pack.tokens, 'token')}" if pack.found else NO_EVIDENCE
    summary += f". {WEAK}" * (pack.confidence == "weak")
    return str(tag("div.tex2jax_ignore.mathjax_ignore", tag("p", summary), tag("table", rows) if pack.found else None))


def _facts(pack: EvidencePack) -> Html:
    facts = {"intent": pack.intent.replace("_", " "), "confidence": pack.confidence, "quotes": str(len(pack.items))}
    if window := pack.trace.get("window"):
        facts["time"] = window["phrase"]
    if "error" in pack.trace["embedding"]:
        facts["searched"] = "by words alone"
    return tag("ul.facts", (tag("li", name, tag("bdi", value)) for name, value in facts.items()))


def _likeliest(pack: EvidencePack) -> Html | None:
    """The cards run oldest first, so in a long pack the answer may be far down."""
    if len(pack.items) <= _LIKELIEST:
        return None
    lines = (
        tag("li", tag("a.pin", str(item.mark), href=f"#quote-{item.mark}"), tag("bdi", _opening(item.text)))
        for item in nlargest(_LIKELIEST, pack.items, lambda item: item.score)
    )
    return tag("section.panel.likeliest", tag("h2", "Likeliest evidence"), tag("ul", lines))


def _opening(text: str) -> str:
    return text[:_OPENING_CHARS] + CUT * (len(text) > _OPENING_CHARS)


def _overview(pack: EvidencePack, backdrops: Sequence[Backdrop]) -> Html | None:
    history, budget = backdrops[-1].history(), pack.trace["budget"]
    if not len(history.rows):
        return None
    quoted = {item.mark: find_quoted(backdrops, item.pointer)[1] for item in pack.items}
    replay = _replay_tokens(pack, quoted.values(), history)
    widest = max(replay, pack.tokens, 1)
    share = pack.tokens / max(replay, 1)
    size = f"{share:.0%}" if share >= 0.1 else f"{share:.1%}" if share >= 0.001 else "under 0.1%"
    bars = (
        tag(
            selector,
            tag("span", name),
            tag("div.meter", tag("div", style=f"width:{tokens / widest:.2%}")),
            tag("span.figure", figure),
        )
        for selector, name, tokens, figure in (
            ("div.cost", "This pack", pack.tokens, f"{pack.tokens:,} of {budget:,}"),
            ("div.cost.replay", "Full replay", replay, f"about {replay:,}"),
        )
    )
    extent = f"{_counted(len(history.rows), 'message')} in {_counted(history.sources, 'source')}"
    return tag(
        "section.panel",
        tag("h2", "History", tag("small", extent)),
        timeline(history, {mark: message.row for mark, message in quoted.items()}),
        tag("h2", "Tokens", tag("small", f"{size} of a full replay")),
        bars,
    )


def _replay_tokens(pack: EvidencePack, quoted: Iterable[Quoted], history: History) -> int:
    """The history's length at the rate of the quoted messages, scaled to the counter that measured the pack."""
    sample = "\n".join(text[:_SAMPLE_CHARS] for _, text in dict.fromkeys(quoted))
    rate = count_tokens(sample) / len(sample) if sample else 1 / _USUAL_CHARS_PER_TOKEN
    scale = pack.tokens / count_tokens(pack.text) if pack.text else 1
    return int(float(f"{history.chars.sum() * rate * scale:.2g}"))


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
