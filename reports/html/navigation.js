// Keeps the page in step with its address. Every change of view is a step in the browser's history.

const searchBox = document.querySelector("#search input");

function reveal(target) {
  for (let fold = target.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
  target.scrollIntoView();
  focusOn(target.matches("details") ? target.firstElementChild : target);
}

function showMissing(sentences) {
  const notice = document.getElementById("missing");
  notice.textContent = printable(sentences.join(" "));
  notice.hidden = !sentences.length;
}

async function followAddress(data) {
  let page = { anchor: "findings", filters: {} }; // the view under the panel
  let entry; // the id of the present entry in the history
  let drawnFor;
  const isInPanel = (anchor) => anchor === CASES || data.cells.has(anchor);

  function showPage(anchor, filters) {
    page = { anchor, filters };
    showFilters(filters);
    if (drawnFor !== address("", filters)) drawGrid(data, filters);
    drawnFor = address("", filters);
    document.querySelector(".wanted")?.classList.remove("wanted");
    document.getElementById(anchor)?.classList.add("wanted"); // which shows it even if a filter hides it
  }

  /** Shows the view of the present address, at the reader's earlier place in it if there is one. */
  async function show(place) {
    const view = readAddress(data);
    const { anchor, filters } = view;
    showMissing(isInPanel(anchor) ? [] : view.missing);
    if (filters.search) searchBox.value = filters.search;
    if (anchor === CASES) {
      const behind = place?.page ?? page;
      showPage(behind.anchor, behind.filters);
      openCases(data, view, behind.filters);
    } else if (isInPanel(anchor)) {
      showPage("grid", filters);
      panel.close();
      document.getElementById(anchor)?.focus(); // where the focus returns when the panel closes
      openCell(data, data.cells.get(anchor), view);
    } else {
      const target = document.getElementById(anchor);
      showPage(target ? anchor : "findings", filters);
      panel.close();
      if (target && !place) reveal(target);
    }
    if (place) await returnToPlace(place);
  }

  const newEntry = () => ({ id: Math.random().toString(36).slice(2) });

  function stepTo(hash) {
    if (hash === location.hash) return;
    savePlace(entry, page);
    history.pushState(newEntry(), "", hash);
    entry = history.state.id;
  }

  function follow(hash) {
    stepTo(hash);
    show();
  }

  /** For a change that the reader made on the page, which therefore is not scrolled. */
  function stayAt(anchor, filters) {
    stepTo(address(anchor, filters));
    showMissing([]);
    showPage(anchor, readAddress(data).filters);
  }

  function dismissPanel() {
    stayAt(page.anchor, page.filters);
    panel.close();
  }

  /** The page was loaded, or the browser has moved to another address. */
  function arrive() {
    if (entry) savePlace(entry, page);
    if (!history.state?.id) history.replaceState(newEntry(), "");
    entry = history.state.id;
    return show(savedPlace(entry));
  }

  function onClick(event) {
    const { target } = event;
    const link = target.closest("a");
    const finding = target.closest(".finding > summary")?.parentElement;
    if (link) {
      if (!link.getAttribute("href").startsWith("#") || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
      event.preventDefault();
      follow(link.getAttribute("href"));
    } else if (target === panel || target.matches("#cell .close")) {
      dismissPanel();
    } else if (finding && !finding.open) {
      stayAt(finding.id, page.filters);
    } else if (finding?.id === page.anchor) {
      stayAt("findings", page.filters);
    }
  }

  for (const control of controls) {
    control.addEventListener("change", () => {
      const value = control.options ? control.value : control.checked && "1";
      stayAt(control.closest("section").id, { ...page.filters, [control.name]: value });
    });
  }
  document.getElementById("clear").addEventListener("click", () => stayAt("grid", {}));
  searchBox.form.addEventListener("submit", (event) => {
    event.preventDefault();
    if (searchBox.value.trim()) follow(addressOfSearch(data, searchBox.value.trim(), page.filters));
  });
  panel.addEventListener("cancel", dismissPanel);
  // A browser may close the panel without sending `cancel` first.
  panel.addEventListener("close", () => !panel.open && isInPanel(readAddress(data).anchor) && dismissPanel());
  document.addEventListener("click", onClick);
  addEventListener("popstate", arrive);
  addEventListener("pagehide", () => savePlace(entry, page));
  history.scrollRestoration = "manual";
  await arrive();
}
