"""Checks of a page as Chromium has laid it out."""

MARKUP = """"'></mark></title><script>window.ran = 1</script><img src=# onerror="window.ran = 1"> &amp; {{ 7 * 7 }}"""

_ILLEGIBLE = """() => {
  const paper = node => {
    const colour = getComputedStyle(node).backgroundColor;
    return colour == "rgba(0, 0, 0, 0)" && node.parentElement ? paper(node.parentElement) : colour;
  };
  const luminance = colour => colour.match(/\\d+/g).slice(0, 3).map(value => value / 255)
    .map(value => value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4)
    .reduce((sum, value, channel) => sum + value * [0.2126, 0.7152, 0.0722][channel], 0.05);
  const isDark = matchMedia("(prefers-color-scheme: dark)").matches;
  if (luminance(paper(document.body)) < 0.15 != isDark) return ["the page has the other scheme"];
  const contrast = node => luminance(getComputedStyle(node).color) / luminance(paper(node));
  return [...document.querySelectorAll("body *")]
    .filter(node => [...node.childNodes].some(child => child.nodeType == Node.TEXT_NODE && child.data.trim()))
    .filter(node => Math.max(contrast(node), 1 / contrast(node)) < 4.5)
    .map(node => node.textContent);
}"""


def illegible_texts(page):
    """Those with less contrast than WCAG's 4.5 to 1."""
    return page.evaluate(_ILLEGIBLE)


def overflow(page):
    return page.evaluate("Math.max(document.documentElement.scrollWidth - document.documentElement.clientWidth, 0)")
