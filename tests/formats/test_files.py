import io
import json
import os
import random
import re
import tracemalloc
import zipfile
from contextlib import suppress
from pathlib import Path

import pytest

from prismdb.formats.common import containers, entry
from prismdb.formats.files import FORMATS, read_path
from prismdb.model.errors import InputError

PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(256))


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content if isinstance(content, str | bytes) else json.dumps(content))
    return buffer.getvalue()


def test_a_file_is_one_source_by_any_path_and_namesakes_differ(read, write, tmp_path, monkeypatch):
    first, second = write("a/notes.txt", "One"), write("b/notes.txt", "Two")
    monkeypatch.chdir(first.parent)
    assert read("notes.txt").sources == read("../b/../a/notes.txt").sources == [str(first.resolve())]
    assert read("..").sources == [str(first.resolve()), str(second.resolve())]


def test_a_given_source_names_one_conversation_and_goes_before_many(read, chatgpt, tmp_path):
    assert read("sub/n.md", "Text", source="s").sources == ["s"]
    assert read("one.json", chatgpt("a", "Hi"), source="s").sources == ["s"]
    assert read("many.json", [chatgpt("b", "Hi")], source="s").sources == ["s/chatgpt/b"]
    assert read(tmp_path, source="s").sources == ["s/chatgpt/b", "s/chatgpt/a", "s/sub/n.md"]


def test_a_folder_reports_all_that_it_leaves_out(read, write, tmp_path):
    outside = write("outside.txt", "Private")
    files = {
        ".env": "KEY=1",
        "a.txt": "Kept",
        "b.json": {"x": 1},
        "c.txt": PNG,
        "d.prism": "x",
        "e.md": " ",
        "id_rsa": "x",
    }
    for name, content in files.items():
        write(f"in/{name}", content)
    (tmp_path / "in/link.txt").symlink_to(outside)
    os.mkfifo(tmp_path / "in/pipe.txt")
    got = read(tmp_path / "in")
    assert got.texts == ["Kept"]
    assert {Path(skip.where.partition(": ")[0]).name: skip.reason for skip in got.skips} == {
        ".env": "hidden file or folder",
        "b.json": "unknown JSON shape",
        "c.txt": "not a text file",
        "d.prism": "unknown kind of file",
        "e.md": "no messages",
        "id_rsa": "unknown kind of file",
        "link.txt": "link or special file",
        "pipe.txt": "link or special file",
    }


def test_a_named_format_reads_every_text_file_of_a_folder_but_no_binary(read, write, tmp_path):
    for name, content in {"a.py": "pass", "b.json": "{}", "c.png": PNG, "d.prism": "x"}.items():
        write(name, content)
    assert read(tmp_path, format="text").texts == ["pass", "{}"]


@pytest.mark.parametrize(
    ("name", "content", "options", "cause"),
    [
        ("a.txt", b"", {}, "empty"),
        ("a.png", PNG, {}, "not a text file"),
        ("a.docx", zipped({"word/document.xml": "<w/>"}), {}, "damaged Word file"),
        ("a.zip", "not a zip", {}, "damaged"),
        ("a.csv", "role,text\n", {}, "no messages"),
        ("a.json", [{"role": "user", "content": ""}], {}, "1 skipped as empty message"),
        ("a.json", "[" * 100_000, {}, "nested too deeply"),
        ("a.jsonl", [{"type": "prismdb", "version": 1}, {"role": "user", "content": "x"}], {}, "restore"),
        ("a.vtt", "Hello", {}, "WEBVTT"),
        ("a.txt", "Hi", {"format": "odt"}, "format must be one of"),
        ("a.txt", "Hi", {"date_order": "x"}, "date_order must be"),
        ("a.txt", "Hi", {"columns": {"colour": "x"}}, "unknown field"),
    ],
    ids=range(12),
)
def test_what_cannot_be_imported_names_the_cause(read, name, content, options, cause):
    with pytest.raises(InputError, match=cause):
        read(name, content, **options)


@pytest.mark.parametrize("path", ["", "a\0b", "a\ud800b", 5], ids=ascii)
def test_what_can_name_no_file_is_refused(read, path):
    with pytest.raises(InputError, match="must name a file"):
        read(path)


def test_a_folder_is_walked_to_a_limited_depth(read, write, tmp_path):
    write("a/" * 100 + "near.txt", "Near")
    write("a/" * 101 + "far.txt", "Far")
    got = read(tmp_path)
    assert (got.texts, got.reasons) == (["Near"], ["nested too deeply"])


def test_a_missing_path_and_an_empty_folder_are_errors(read, tmp_path):
    with pytest.raises(InputError, match="No such file"):
        read(tmp_path / "gone")
    with pytest.raises(InputError, match="no messages"):
        read(tmp_path)


def test_an_export_is_read_from_shards_in_a_nested_zip_without_its_copy_in_html(read, chatgpt):
    shards = {f"conversations-00{n}.json": [chatgpt(f"c{n}", f"Shard {n}")] for n in (1, 0)}
    inner = zipped({**shards, "chat.html": "<p>Again", "user.json": {"email": "a@example.com"}})
    for name in ("export.zip", "export"):
        got = read(name, zipped({"Activity/chats.zip": inner}))
        assert (got.texts, got.sources) == (["Shard 0", "Shard 1"], ["chatgpt/c0", "chatgpt/c1"])


def test_archives_past_a_limit_are_refused_before_they_are_unpacked(read, monkeypatch):
    monkeypatch.setattr(containers, "ARCHIVE_BYTES_AT_ANY_RATIO", 2**20)
    bomb = zipped({"a.txt": "a" * 2**22})
    for archive in (bomb, zipped({"inner.zip": bomb})):
        with pytest.raises(InputError, match="archive too large"):
            read("a.zip", archive)
    with pytest.raises(InputError, match="archive too deep"):
        read("a.zip", zipped({"b.zip": zipped({"c.zip": zipped({"a.txt": "Hi"})})}))


def test_a_damaged_archive_gives_the_right_text_or_an_input_error(read):
    archive, chance = zipped({"é.txt": "Some words. " * 20}), random.Random(0)
    for position in range(len(archive)):
        damaged = archive[:position] + chance.randbytes(1) + archive[position + 1 :]
        with suppress(InputError):
            assert read("a.zip", damaged).texts == ["Some words. " * 20]


def test_a_large_export_streams_in_little_memory_with_steady_progress(write, chatgpt, monkeypatch):
    monkeypatch.setattr(entry, "STREAMED_FROM_BYTES", 2**20)
    path = write("conversations.json", [chatgpt(f"c{n}", "Some words. " * 4000) for n in range(300)])
    size, progress = path.stat().st_size, []
    next(read_path(write("warm.txt", "The detector loads its models once.")))
    tracemalloc.start()
    count = sum(isinstance(found, tuple) for found in read_path(path, on_progress=lambda *step: progress.append(step)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 300
    assert peak < size / 2
    assert progress == sorted(progress) and len(progress) > 100
    assert (progress[0], progress[-1]) == ((0, size), (size, size))


def test_a_later_export_under_another_name_adds_only_its_new_turns(db, embedder, write, chatgpt):
    turns = [f"Turn number {n}." for n in range(9)]
    assert db.add_file(write("may.json", [chatgpt("c", *turns[:6])])).added == 6
    embedder.seen.clear()
    later = [chatgpt("c", *turns, title="Renamed")]
    report = db.add_file(write("june.zip", zipped({"conversations.json": later})))
    assert (report.added, report.revised, report.unchanged) == (3, 0, 6)
    assert sorted(embedder.seen) == turns[6:]
    assert db.search("number 8", mode="text")[0].timestamp.year == 2023


def test_a_changed_document_is_a_revision_and_only_the_change_is_embedded(db, embedder, write):
    db.add_file(write("lease.md", "# Lease\n## Rent\nThe rent is 900.\n## Pets\nCats are welcome.\n"))
    old = db.search("rent", mode="text")[0]
    assert old.pointer.place == "Lease > Rent"
    embedder.seen.clear()
    assert (
        db.add_file(write("lease.md", "# Lease\n## Rent\nThe rent is now 950.\n## Pets\nCats are welcome.\n")).revised
        == 1
    )
    assert ["950" in text for text in embedder.seen] == [True]
    pack = db.recall("What is the rent?")
    assert "950" in pack.text and "900" not in pack.text
    assert db.resolve(old.pointer) == old.text


def test_the_manual_lists_every_format_and_its_example_runs(db, write, tmp_path, monkeypatch, chatgpt):
    manual = (Path(__file__).parents[2] / "docs/formats.md").read_text(encoding="utf-8")
    assert [name for name in FORMATS if f"`{name}`" not in manual] == []
    write("export.zip", zipped({"conversations.json": [chatgpt("c", "Hi")]}))
    write("notes/plan.md", "# Plan")
    write("support.csv", "Who,Said,Sent\nAda,Hello,03/04/2024\n")
    monkeypatch.chdir(tmp_path)
    exec(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1], {"db": db})
    assert sorted(db.sources()) == ["chatgpt/c", "notes/plan.md", "support"]
