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
    got = read("m.vtt", "WEBVTT\n\nSTYLE\n\n00:01.000 --> 00:02.000\nKept\n\nCut off\n")
    assert (got.texts, got.reasons, got.skips[0].where[-6:]) == (["Kept\n\n"], ["malformed cue"], "line 8")


def test_a_webvtt_note_is_counted_and_words_in_angle_brackets_are_kept(read):
    got = read("m.vtt", cues("It is <inaudible> <b>late</b>."))
    assert (got.texts, got.reasons) == (["It is <inaudible> late.\n\n"], ["note in subtitles"])


@pytest.mark.parametrize(
    "text",
    [
        "1\n00:00:01,000 --> 00:00:02,000\n{\\an8}Ada: <font color=red>It is</font>\n42\n\n"
        "2\n00:01:03,000 --> 00:01:04,000\nBo: No.",
        "1\n00:00:01.000 --> 00:00:02.000\nAda: It is\n\n42\n2\n00:01:03.000 --> 00:01:04.000 X1:5\nBo: No.\n",
        "0:00:01,5-->0:00:02,0\nAda: It is\n42\n0:01:03,0-->0:01:04,0\nBo: No.\n",
    ],
    ids=["styled", "dots and no blank lines", "no numbers"],
)
def test_srt_is_known_by_its_shape_and_read_as_turns(read, text):
    got = read("film.txt", text.encode("utf-16"))
    assert sections(got) == [("Ada, 00:00:01", "Ada: It is 42"), ("Bo, 00:01:03", "Bo: No.")]


def test_html_keeps_what_attributes_show_and_counts_what_is_hidden(read):
    got = read("p.html", "<p title=tip>I <img alt=love> it<input value=Ada><input type=password value=x><p hidden>no")
    assert (got.texts, sorted(got.reasons)) == (["I love it Ada"], ["hidden element", "tooltip or page description"])


@pytest.mark.parametrize("between", ["title: Flat #3 is let", "a: one\na: two"])
def test_front_matter_stays_in_the_text_if_yaml_would_drop_words(read, between):
    assert between in read("n.md", f"---\n{between}\n---\nBody").texts[0]


@pytest.mark.parametrize(
    ("name", "front_matter", "order", "day"),
    [
        ("2020-01-01.md", "Created: 2024-03-06T09:30+01:00", None, "2024-03-06"),
        ("2024-03-06.md", "date: '{{date}}'", None, "2024-03-06"),
        ("n.md", "date: 06/03/2024", "dmy", "2024-03-06"),
        *(("n.md", f"date: {date}", None, None) for date in ("06/03/2024", "March 2024", "2024-13-45", "[1]")),
        *(
            (name, "", None, "2024-03-06")
            for name in ("2024-03-06 Standup.txt", "202403060930 x.md", "journal/2024/03/06.md", "March 6th, 2024.md")
        ),
        ("03-06-2024.txt", "", "mdy", "2024-03-06"),
        *((name, "", None, None) for name in ("03-06-2024.txt", "invoice 20241399.md", "a20240306f.txt")),
    ],
)
def test_a_note_is_dated_by_its_front_matter_or_else_its_name(read, name, front_matter, order, day):
    [message] = read(name, f"---\n{front_matter}\n---\nBody", date_order=order).messages
    assert (message.timestamp and message.timestamp.date().isoformat()) == day


def test_scrolling_captions_are_stored_once(read):
    cues = [" \nno<00:00:00.500><c> no</c>", "no no\n ", "no no\nmy<00:00:02.500><c> friend</c>", "my friend\n "]
    got = read("a.vtt", "WEBVTT\n\n" + "".join(f"00:01.000 --> 00:02.000 align:start\n{cue}\n\n" for cue in cues))
    assert (got.texts, got.skips) == (["no no my friend\n\n"], [])


@pytest.mark.parametrize(("name", "opening"), [("a.srt", "1"), ("a.vtt", "WEBVTT\n")])
def test_words_on_the_line_of_times_are_kept(read, name, opening):
    assert read(name, f"{opening}\n00:00:01.000 --> 00:00:02.000 X1:40 Do not\ngo.\n").texts == ["Do not go.\n\n"]


def test_a_timetable_is_not_subtitles(read):
    text = "10:00:00 --> 11:00:00 Standup\n11:00:00 --> 12:00:00 Lunch\n"
    assert read("day.txt", text).texts == [text]


@pytest.mark.parametrize("text", ['+++\ndate = "2024-03-06"\n+++\nx', "---\ntitle: Re: rent\ndate: 2024-03-06\n---\nx"])
def test_front_matter_that_is_not_yaml_still_dates_a_note(read, text):
    [message] = read("a.md", text).messages
    assert (message.content, str(message.timestamp.date())) == (text, "2024-03-06")
