// Keeps the page in step with its address.

function reveal(target) {
  for (let fold = target.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
  target.scrollIntoView();
  const focused = target.matches("details") ? target.firstElementChild : target;
  if (focused.tabIndex < 0) focused.tabIndex = -1;
  focused.focus({ preventScroll: true });
}

function followAddress(data) {
  let cells, drawnFor;

  function applyFilters(filters) {
    showFilters(filters);
    if (drawnFor === address("", filters)) return;
    drawnFor = address("", filters);
    cells = selectCells(data, filters);
    drawGrid(data, cells, filters);
  }

  function show() {
    const { anchor, filters } = readAddress();
    applyFilters(filters);
    const target = document.getElementById(anchor);
    if (cells.has(anchor)) {
      target?.focus(); // where the focus returns when the panel closes
      openCell(data, cells.get(anchor), filters);
    } else {
      panel.close();
      if (target) reveal(target);
    }
  }

  function changeFilters(filters) {
    history.replaceState(null, "", address("grid", filters));
    applyFilters(readAddress().filters);
  }

  for (const control of controls) {
    control.addEventListener("change", () => {
      const value = control.options ? control.value : control.checked && "1";
      changeFilters({ ...readAddress().filters, [control.name]: value });
    });
  }
  document.getElementById("clear").addEventListener("click", () => changeFilters({}));
  panel.addEventListener("click", (event) => event.target === panel && panel.close());
  panel.addEventListener("close", () => {
    const { anchor, filters } = readAddress();
    if (!panel.open && cells.has(anchor)) changeFilters(filters);
  });
  // A link to the present address fires no hashchange.
  document.addEventListener("click", ({ target }) => target.closest("a")?.getAttribute("href") === location.hash && show());
  addEventListener("hashchange", show);
  show();
}

function unfoldForPrint() {
  const folded = document.querySelectorAll("details.printed:not([open])");
  for (const fold of folded) fold.open = true;
  addEventListener("afterprint", () => folded.forEach((fold) => (fold.open = false)), { once: true });
}

addEventListener("beforeprint", unfoldForPrint);
document.querySelectorAll(".copyable").forEach(withButtons);
try {
  const data = await loadData();
  for (const part of document.querySelectorAll(".scripted")) part.hidden = false;
  followAddress(data);
  document.body.classList.add("ready");
} catch (error) {
  const words = `The grid could not be drawn. The file may be cut off, or the browser older than 2023. (${error})`;
  document.getElementById("grid").append(element("p", { class: "notice damage" }, words));
  throw error;
}
