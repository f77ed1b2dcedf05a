// Keeps the page in step with its address. Every change of view is a step in the browser's history.

// The panel's close event comes late, when the address may have moved on. So only the reader's own closing is heeded.
const BY_ADDRESS = "closed by the address";

function reveal(target, scroll) {
  for (let fold = target.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
  document.querySelector(".wanted")?.classList.remove("wanted");
  target.classList.add("wanted"); // a filter may have hidden it
  if (scroll) target.scrollIntoView();
  const focused = target.matches("details") ? target.firstElementChild : target;
  if (focused.tabIndex < 0) focused.tabIndex = -1;
  focused.focus({ preventScroll: true });
}

function followAddress(data) {
  let behind = { anchor: "findings", filters: {} }; // the view under the panel
  let drawnFor;
  const inPanel = (anchor) => anchor === CASES || data.cells.has(anchor);

  function showPage(anchor, filters) {
    behind = { anchor, filters };
    showFilters(filters);
    if (drawnFor !== address("", filters)) drawGrid(data, filters);
    drawnFor = address("", filters);
  }

  /** On the way back to a view, the browser restores the place, so it is not scrolled to. */
  function show(scroll = !history.state?.seen) {
    const { anchor, filters } = readAddress();
    history.replaceState({ seen: true }, "");
    const target = () => document.getElementById(anchor);
    if (anchor === CASES) {
      showPage(behind.anchor, behind.filters);
      openCases(data, filters, behind.filters);
    } else if (inPanel(anchor)) {
      showPage("grid", filters);
      panel.close(BY_ADDRESS);
      target()?.focus(); // where the focus returns when the panel closes
      openCell(data, data.cells.get(anchor), filters);
    } else {
      showPage(anchor || "findings", filters);
      panel.close(BY_ADDRESS);
      if (target()) reveal(target(), scroll);
    }
  }

  function stayAt(anchor, filters) {
    if (address(anchor, filters) !== location.hash) history.pushState({ seen: true }, "", address(anchor, filters));
    showPage(anchor, readAddress().filters);
  }

  for (const control of controls) {
    control.addEventListener("change", () => {
      const value = control.options ? control.value : control.checked && "1";
      stayAt(control.closest("section").id, { ...behind.filters, [control.name]: value });
    });
  }
  document.getElementById("clear").addEventListener("click", () => stayAt("grid", {}));
  document.getElementById("search").addEventListener("submit", (event) => {
    event.preventDefault();
    const text = event.target.elements.words.value.trim();
    if (text) location.hash = address(CASES, filtersForSearch(data, text));
  });
  panel.addEventListener("click", (event) => event.target === panel && panel.close());
  panel.addEventListener("close", () => !panel.open && panel.returnValue !== BY_ADDRESS && inPanel(readAddress().anchor) && stayAt(behind.anchor, behind.filters));
  // A link to the present address fires no hashchange.
  document.addEventListener("click", ({ target }) => target.closest("a")?.getAttribute("href") === location.hash && show(true));
  addEventListener("hashchange", () => show());
  show(true);
}
