"""The audit page and the notebook table, as Chromium lays them out."""

import pytest

import prismdb
from tests.browsing import MARKUP, illegible_texts, overflow


@pytest.fixture(scope="module")
def pack(tmp_path_factory):
    with prismdb.open(tmp_path_factory.mktemp("audit") / "memory.prism", embedder=None) as db:
        db.add({"role": "user", "name": MARKUP, "content": f"Locker {MARKUP}"}, source=MARKUP)
        db.add([f"Locker {'w' * 200} שלום 汇率", "The locker is blue.", "My locker sticks."])
        return db.recall(f"Locker {MARKUP}")


@pytest.mark.parametrize("draw", [prismdb.EvidencePack.to_html, prismdb.EvidencePack._repr_html_])
def test_stored_markup_stays_text(browser, pack, draw):
    with browser.new_page(bypass_csp=True) as page:
        page.set_content(draw(pack))
        assert page.evaluate("[window.ran, document.querySelector('script, img')]") == [None, None]
        assert f"Locker {MARKUP}" in page.locator("mark, td:last-child").all_text_contents()


def test_every_pin_leads_to_its_quote(browser, pack):
    with browser.new_page() as page:
        page.set_content(pack.to_html())

        def pinned(part):
            pins = page.locator(f"{part} a.pin").all()
            return [page.locator(f"{pin.get_attribute('href')} mark").text_content() for pin in pins]

        assert pinned(".timeline") == [item.text for item in pack.items]
        assert pinned(".likeliest") == [item.text for item in sorted(pack.items, key=lambda item: -item.score)[:3]]


@pytest.mark.parametrize(("width", "scheme"), [(1100, "light"), (360, "dark")])
def test_the_page_fits_and_is_legible(browser, pack, width, scheme):
    with browser.new_page(viewport={"width": width, "height": 700}, color_scheme=scheme) as page:
        page.set_content(pack.to_html())
        assert (overflow(page), illegible_texts(page)) == (0, [])
