from itertools import pairwise

import pytest

from prismdb.model.errors import InputError


def sections(got):
    [message] = got.messages
    ends = [*message.places, (len(message.content), "")]
    return [(label, message.content[start:end].strip()) for (start, label), (end, _) in pairwise(ends)]


def test_plain_text_is_literal(read):
    text = "---\na: b\n---\n# Not a heading\n\n\t<b>kept</b>  \n"
    [message] = read("n.txt", text).messages
    assert (message.role, message.content, message.places, message.timestamp) == ("document", text, (), None)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("a → b ✓ ★★★ ░░░▒▒▓▓", "utf-8"),
        ("Send charset=iso-8859-1 to the café", "utf-8"),
        ("a ~{<:Ky2;S{#,NpJ)l6HK!#~} b", "utf-8"),
        ("\x1b[31mERROR\x1b[0m disk full\n\x1b(B\x1b[mok\n", "utf-8"),
        ("\x1b[1mcafé\x1b[0m\n", "cp1252"),
        *((text, "cp1252") for text in ("naïve", "Zoë is here", "It costs €5", "It’s fine", "à demain", "½ cup")),
        pytest.param("Ann pays £20 a week.\n" * 40, "cp1252", id="many of one sign"),
        ("Zażółć gęślą jaźń, przeprowadziłem się do Łodzi.", "cp1250"),
        ("Où est la crème brûlée ? Très bien, à demain.", "cp1252"),
        ("Привет, как дела? Я переехал в Берлин.", "cp1251"),
        ("こんにちは、東京に引っ越しました。", "shift_jis"),
        ("外币汇率换算，我们明天讨论这个问题。", "gb18030"),
    ],
)
def test_text_is_read_in_the_encoding_that_it_was_saved_in(read, text, encoding):
    assert read("n.txt", text.encode(encoding)).texts == [text]


def test_markdown_is_cut_at_real_headings_and_its_front_matter_is_metadata(read):
    got = read("n.md", "---\ndraft: yes\n---\n# The *Guide*\n```\n# code\n```\n\nSet-up\n---\na\u2028b\n# Next\nEnd\n")
    assert got.messages[0].metadata == {"draft": "yes"}
    assert sections(got) == [
        ("The Guide", "# The *Guide*\n```\n# code\n```"),
        ("The Guide > Set-up", "Set-up\n---\na\u2028b"),
        ("Next", "# Next\nEnd"),
    ]


@pytest.mark.parametrize(
    "between", ["Just prose.", "a: [", "a: &x [1]\nb: *x", "a: " + "[" * 900 + "]" * 900], ids=range(4)
)
def test_what_is_not_plain_front_matter_stays_in_the_text(read, between):
    text = f"---\n{between}\n---\nBody\n"
    assert read("n.md", text).texts == [text]


def test_places_stay_right_after_an_inline_image_is_left_out(read):
    got = read("n.md", f"# A\n![logo](data:image/png;base64,{'QUJD' * 99})\n# B\nText")
    assert sections(got) == [("A", "# A\n![logo]([base64 omitted])"), ("B", "# B\nText")]


def test_html_reads_as_a_browser_shows_it(read):
    got = read(
        "page",
        """<!DOCTYPE html><title>Site</title><style>p {}</style><h1>Big <i>news</i></h1><!-- no -->
        <p hidden>no<p>un<b>broken</b>  &amp; one<br>two<script>no</script><p style="DISPLAY: none">no</p>
        <template>no</template><dialog>no</dialog>
        <h2>Data</h2><table><tr><td>a<td>b<tr><td>c</table><pre>  x\n    y</pre>""",
    )
    assert got.texts[0].startswith("Site\n\nBig news")
    assert sections(got) == [
        ("Big news", "Big news\n\nunbroken & one\ntwo"),
        ("Big news > Data", "Data\n\na\tb\nc\n\n  x\n    y"),
    ]


def test_html_in_its_declared_charset(read):
    assert read("p.html", '<meta charset="iso-8859-2"><p>Łódź'.encode("iso-8859-2")).texts == ["Łódź"]


def test_deep_html_is_read_up_to_a_limit(read):
    assert read("p.html", "<div>" * 3000 + "deep").texts == ["deep"]
    assert read("p.html", "<svg>" + "<path/>" * 10_001 + "</svg>flat").texts == ["flat"]
    for tag in ("<div>", "<div/>"):
        with pytest.raises(InputError, match="nested too deeply"):
            read("p.html", tag * 500_000)


def cues(*texts):
    timed = (f"{n}\n00:{n // 60:02}:{n % 60:02}.000 --> 01:00:00.000\n{text}\n\n" for n, text in enumerate(texts, 1))
    return "WEBVTT\n\nNOTE no\n\n" + "".join(timed)


def test_webvtt_merges_a_speakers_cues_and_finds_voices_in_mid_cue(read):
    got = read("m.vtt", cues("<v.loud Ada>R&amp;D is</v>", "<v Ada><i>late</i>.\n<v Bo>Why: money?", "Note: no voice"))
    assert sections(got) == [
        ("Ada, 00:00:01", "Ada: R&D is late."),
        ("Bo, 00:00:02", "Bo: Why: money?"),
        ("00:00:03", "Note: no voice"),
    ]


def test_webvtt_from_zoom_names_speakers_but_not_at_every_colon(read):
    got = read("m.vtt", cues("Ada King: Hello.", "Ada King: At 10:30.", "bo: Fine.", "Here is the plan: wait."))
    assert [label for label, _ in sections(got)] == ["Ada King, 00:00:01", "bo, 00:00:03", "00:00:04"]


def test_a_long_turn_gets_further_cue_times(read):
    got = read("m.vtt", cues(*["<v Ada>" + "word " * 19 + "end."] * 15))
    assert [label for label, _ in sections(got)] == ["Ada, 00:00:01", "Ada, 00:00:08", "Ada, 00:00:15"]


def test_a_malformed_cue_is_reported_with_its_line(read):
    got = read("m.vtt", "WEBVTT\n\n00:01.000 --> 00:02.000\nKept\n \n00:99.000 --> soon\nLost\n")
    assert (got.texts, got.reasons, got.skips[0].where[-6:]) == (["Kept\n\n"], ["malformed cue"], "line 6")


def test_text_outside_any_cue_is_reported_with_its_line(read):
    got = read("m.vtt", "WEBVTT\n\nNOTE no\n\n00:01.000 --> 00:02.000\nKept\n\nCut off\n")
    assert (got.texts, got.reasons, got.skips[0].where[-6:]) == (["Kept\n\n"], ["malformed cue"], "line 8")
