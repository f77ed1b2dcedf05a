// The reader's place in a view: what is open, what has the focus, and how far the page and the panel are scrolled.

/** Places by the id of their entry in the history. They outlive a reload, unless the browser forbids storage. */
const places = (() => {
  try {
    return sessionStorage;
  } catch {
    return {};
  }
})();

/** A selector that finds the element again after its view has been drawn anew. */
function selectorOf(part) {
  if (part.id) return `#${CSS.escape(part.id)}`;
  if (part === document.body) return "body";
  return `${selectorOf(part.parentElement)} > :nth-child(${[...part.parentElement.children].indexOf(part) + 1})`;
}

const shownFolds = () => [...document.querySelectorAll("main details, #cell[open] details")];

/** `page` is the address of the view under the panel. */
function savePlace(id, page) {
  places[`rmacheck-${id}`] = JSON.stringify({
    page,
    scroll: [scrollY, panel.scrollTop],
    listed: panel.querySelector(".cases")?.childElementCount ?? 0,
    open: shownFolds().filter((fold) => fold.open).map(selectorOf),
    focus: selectorOf(document.activeElement ?? document.body),
  });
}

const savedPlace = (id) => JSON.parse(places[`rmacheck-${id}`] ?? "null");

async function returnToPlace({ scroll, listed, open, focus }) {
  const list = panel.open && panel.querySelector(".cases");
  if (list && listed > list.childElementCount) list.extend(listed - list.childElementCount);
  const wanted = new Set(open.map((selector) => document.querySelector(selector)));
  for (const fold of shownFolds()) fold.open = wanted.has(fold);
  await Promise.all([...wanted].map((fold) => fold?.fill?.()));
  const focused = document.querySelector(focus);
  if (focused && focused !== document.body) focusOn(focused);
  scrollTo(0, scroll[0]);
  panel.scrollTop = scroll[1];
}

function focusOn(part) {
  if (part.tabIndex < 0) part.tabIndex = -1;
  part.focus({ preventScroll: true });
}
