"""The real command, in Chromium."""

import pytest
from playwright.sync_api import expect

import prismdb
from tests.browsing import MARKUP, illegible_texts, overflow


@pytest.fixture(scope="module")
def served(tmp_path_factory, serve, model):
    path = tmp_path_factory.mktemp("browsed") / "memory.prism"
    with prismdb.open(path, embedder=model) as db:
        call = {"id": "c", "type": "function", "function": {"name": MARKUP, "arguments": MARKUP}}
        odd = [
            {"id": MARKUP, "role": "user", "name": MARKUP, "content": f"I am allergic to {MARKUP} {'w' * 300} שלום"},
            {"role": "assistant", "tool_calls": [call]},
            {"role": "tool", "tool_call_id": "c", "content": MARKUP, "failed": True},
            {"id": "last", "role": MARKUP, "content": MARKUP},
        ]
        memory = db.scope(MARKUP)
        pointer = memory.add(odd, source=MARKUP, title=MARKUP, metadata={MARKUP: MARKUP}).pointers[0]
        memory.add_capsule(MARKUP, cites=pointer, kind=MARKUP)
        memory.hide(source=MARKUP, message="last")
        db.add(
            [f"Filler number {number}." for number in range(60)] + ["My bicycle lock opens with 4711."], source="chat"
        )
        with serve(path) as address:
            yield db, address


def tour(page, address):
    """Visits every kind of page, and names each."""

    def click(name, within="body"):
        page.locator(within).get_by_role("link", name=name).first.click()
        page.wait_for_load_state()
        return name

    def send(field, text):
        page.locator(f"[name={field}]").first.fill(text)
        with page.expect_navigation():
            page.locator(f"[name={field}]").first.evaluate("field => field.form.requestSubmit()")
        return field

    page.goto(address)
    yield "scopes"
    yield click("script", ".list")
    yield click("Sources")
    yield click("script", ".list")
    yield click("Unhide this source")
    click("Keep it hidden")
    yield click("Forget this source")
    yield click("Notes")
    yield click("Hidden")
    yield send("text", MARKUP)
    click("Ask", "nav")
    yield send("question", MARKUP)
    yield click("in its source")
    yield click("Forget…")
    click("Query")
    yield send("statement", "SELECT * FROM messages")
    yield send("statement", f"SELECT </textarea>{MARKUP}")


@pytest.mark.parametrize(("width", "scheme"), [(1100, "light"), (360, "dark")])
def test_every_page_fits_is_legible_and_keeps_stored_text_as_text(browser, served, width, scheme):
    _, address = served
    with browser.new_page(viewport={"width": width, "height": 700}, color_scheme=scheme, bypass_csp=True) as page:
        requested = []
        page.on("request", lambda request: requested.append(request.url))
        for name in tour(page, address):
            page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
            assert MARKUP in page.locator("main").inner_text(), name
            assert page.evaluate("[window.ran, document.querySelector('script, img')]") == [None, None], name
            assert (overflow(page), illegible_texts(page)) == (0, []), name
    assert all(url.startswith(address) for url in requested)


def test_a_quote_is_found_hidden_and_forgotten_by_keyboard(browser, served):
    db, address = served
    with browser.new_page() as page:

        def press(label):
            for _ in range(300):
                page.keyboard.press("Tab")
                if page.evaluate("document.activeElement.innerText").startswith(label):
                    with page.expect_navigation():
                        return page.keyboard.press("Enter")
            pytest.fail(f"the Tab key never reached {label!r}")

        page.goto(address)
        press("default")
        press("Ask")
        expect(page.get_by_label("Question")).to_be_focused()
        page.keyboard.type("What is the code for my bike?")
        page.keyboard.press("Tab")
        page.keyboard.type("30")
        press("Ask")
        press("Show quote")
        expect(page.locator(".opened")).to_contain_text("4711")
        expect(page.locator(".opened")).to_be_in_viewport()
        press("Hide")
        expect(page.get_by_role("status")).to_be_in_viewport()
        assert db.search("4711", mode="text") == []
        press("Forget…")
        press("Forget this message")
        assert db.stats()["messages"] == 60 and db.with_hidden().search("4711", mode="text") == []
