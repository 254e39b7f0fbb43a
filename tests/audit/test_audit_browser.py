"""The audit page and the notebook table, as Chromium lays them out."""

import json
import os
import re
import shutil
import subprocess
from html import escape, unescape

import pytest

import prismdb

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH")

MARKUP = """"'></mark></title><script>window.ran = 1</script><img src=# onerror="window.ran = 1"> &amp;"""
PROBE = """
const probe = frame => {
  const page = frame.contentDocument, all = selector => [...page.querySelectorAll(selector)];
  const paper = node => {
    const colour = getComputedStyle(node).backgroundColor;
    return colour == "rgba(0, 0, 0, 0)" && node.parentElement ? paper(node.parentElement) : colour;
  };
  return {
    ran: frame.contentWindow.ran ?? 0,
    active: all("script, img, [onerror]").length,
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    quotes: all("mark, td:last-child").map(node => node.textContent),
    pinned: all("a.pin").map(pin => page.querySelector(pin.getAttribute("href") + " mark").textContent),
    paper: paper(page.body),
    inks: all("h1, mark, .pin, .words, .pointer, .signal").map(node => [getComputedStyle(node).color, paper(node)]),
  };
};
onload = () => document.querySelector("output").textContent = JSON.stringify(
  Object.fromEntries([...document.querySelectorAll("iframe")].map(frame => [frame.name, probe(frame)])));
"""


@pytest.fixture(scope="module")
def pack(tmp_path_factory):
    with prismdb.open(tmp_path_factory.mktemp("audit") / "memory.prism", embedder=None) as db:
        db.add({"role": "user", "name": MARKUP, "content": f"Locker {MARKUP}"}, source=MARKUP)
        db.add(f"Locker {'w' * 200} שלום 汇率")
        return db.recall(f"Locker {MARKUP}"), db.recall("Locker")


@pytest.fixture(scope="module")
def seen(pack, tmp_path_factory):
    """Each page is a frame that a script outside it measures. A frame's colour scheme is its page's preference."""
    odd_question, plain = pack
    frames = {
        "light": ("color-scheme:light;width:1100px", plain.to_html()),
        "dark": ("color-scheme:dark;width:1100px", plain.to_html()),
        "phone": ("width:360px", plain.to_html()),
        "no policy": ("width:1100px", re.sub("<meta http-equiv[^>]*>", "", odd_question.to_html())),
        "notebook": ("width:1100px", plain._repr_html_()),
    }
    folder = tmp_path_factory.mktemp("browser")
    shown = (
        f'<iframe name="{name}" style="{css}" srcdoc="{escape(page)}"></iframe>' for name, (css, page) in frames.items()
    )
    harness = folder / "frames.html"
    harness.write_text(f'<meta charset="utf-8">{"".join(shown)}<output></output><script>{PROBE}</script>', "utf-8")
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-sync"
    flags += " --disable-component-update --dump-dom" + " --no-sandbox" * (os.geteuid() == 0)
    command = [CHROMIUM, *flags.split(), f"--user-data-dir={folder / 'profile'}", harness.as_uri()]
    dom = subprocess.run(command, capture_output=True, check=True, timeout=120).stdout.decode()
    return json.loads(unescape(re.search("<output>(.*?)</output>", dom, re.DOTALL)[1]))


def luminance(colour):
    channels = (int(value) / 255 for value in re.findall(r"\d+", colour)[:3])
    linear = (value / 12.92 if value <= 0.04045 else ((value + 0.055) / 1.055) ** 2.4 for value in channels)
    return sum(weight * value for weight, value in zip((0.2126, 0.7152, 0.0722), linear, strict=True))


@pytest.mark.parametrize("frame", ["light", "no policy", "notebook"])
def test_stored_markup_stays_text(seen, frame):
    assert (seen[frame]["ran"], seen[frame]["active"]) == (0, 0)
    assert f"Locker {MARKUP}" in seen[frame]["quotes"]


def test_every_pin_leads_to_its_quote(seen, pack):
    assert seen["light"]["pinned"] == [item.text for item in pack[1].items]


def test_the_page_fits_a_desk_and_a_phone(seen):
    assert (seen["light"]["overflow"], seen["phone"]["overflow"]) == (0, 0)


def test_text_is_legible_in_light_and_in_dark(seen):
    assert luminance(seen["dark"]["paper"]) < 0.1 < 0.8 < luminance(seen["light"]["paper"])
    for colours in seen["light"]["inks"] + seen["dark"]["inks"]:
        darker, lighter = sorted(map(luminance, colours))
        assert (lighter + 0.05) / (darker + 0.05) >= 4.5
