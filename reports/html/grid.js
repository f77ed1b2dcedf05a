// The grid of operators by datatypes.

const matrix = document.getElementById("matrix");

/** One run's part of a cell: its gravest verdict, with fail, crash and hang counted as one. */
function cellMark(data, counts, legal) {
  const gravest = GRAVEST_FIRST.find((verdict) => counts.some((entry) => entry[0] === verdict));
  if (!gravest) return mark(legal ? "untested" : "illegal");
  const alike = data.failing.includes(gravest) ? data.failing : [gravest];
  const times = counts.reduce((sum, entry) => sum + (alike.includes(entry[0]) ? entry[1] : 0), 0);
  const made = mark(alike === data.failing ? "fail" : gravest);
  const hasRoom = data.runs.length <= 2;
  if (hasRoom && gravest !== "pass" && gravest !== "unsupported") made.append(times < 1000 ? times : `${Math.floor(times / 1000)}k`);
  return made;
}

function gridCell(data, cell, filters) {
  const attributes = cell.legal ? {} : { class: "illegal-pair" };
  if (!cell.rows.length) {
    const words = cell.legal ? "untested" : "illegal pair";
    return element("td", { ...attributes, title: words, "aria-label": words }, cell.legal && mark("untested"));
  }
  const tallies = data.runs.map((run) => tally(data, run, cell.rows));
  const words = tallies.map((counts, index) => `${data.runs[index].letter} ${spellTally(counts)}`.trim()).join("; ");
  const label = `${cell.title}${cell.legal ? "" : ", an illegal pair"}: ${words}`;
  const link = { id: cell.anchor, href: address(cell.anchor, filters), title: label, "aria-label": label, tabindex: -1 };
  return element("td", attributes, element("a", link, tallies.map((counts) => cellMark(data, counts, cell.legal))));
}

/** Each group of types repeats the operators, so that they are never far away, on paper either. */
function groupOfTypes(data, group) {
  const title = group.replace("c_i", "C i").replace("multi_", "multi-").replace("_", " ");
  const letters = () => data.runs.length > 1 && element("span", { class: "letters" }, data.runs.map((run) => element("span", {}, run.letter)));
  const heading = (op) => op ?? element("abbr", { title: operatorName(op) }, "CAS");
  const columns = data.operators.map((op) => element("th", { scope: "col" }, heading(op), letters()));
  const corner = element("th", { scope: "rowgroup" }, title[0].toUpperCase() + title.slice(1));
  return element("tbody", {}, element("tr", { class: "operators" }, corner, columns));
}

function matchingSentence(data, cells, filters) {
  const matching = [...cells.values()].reduce((sum, cell) => sum + cell.rows.length, 0);
  const all = counted(data.headOf.length, "case");
  const parts = [spellFilters(filters) ? `${number(matching)} of ${all} match (${spellFilters(filters)}).` : `${all}.`];
  data.unshared ??= data.headOf.filter((_, row) => data.runs.some((run) => verdictNumber(run, row) === ABSENT)).length;
  if (data.unshared) parts.push(`Not in every run: ${number(data.unshared)}. A run that lacks a case does not differ on it.`);
  return [...parts, "CAS is Compare_and_swap."].join(" ");
}

function drawPrograms(data, cells, filters) {
  const listed = [...cells.values()].filter((cell) => "says" in cell && cell.rows.length);
  const line = (cell) => element("tr", {}, element("th", { scope: "row" }, cell.title), gridCell(data, cell, filters), element("td", { class: "says" }, cell.says));
  const table = document.getElementById("programs");
  table.replaceChildren(element("tbody", {}, listed.map(line)));
  for (const link of table.querySelectorAll("a")) link.removeAttribute("tabindex");
  document.getElementById("program-list").hidden = !listed.length;
}

function drawGrid(data, cells, filters) {
  const groups = new Map();
  for (const { name, group } of data.datatypes) {
    const own = data.operators.map((op) => cells.get(cellAnchor(op, name)));
    if (spellFilters(filters) && !own.some((cell) => cell.rows.length)) continue;
    if (!groups.has(group)) groups.set(group, groupOfTypes(data, group));
    groups.get(group).append(element("tr", {}, element("th", { scope: "row" }, name), own.map((cell) => gridCell(data, cell, filters))));
  }
  matrix.replaceChildren(...groups.values());
  matrix.style.setProperty("--runs", data.runs.length);
  matrix.querySelector("a")?.setAttribute("tabindex", 0);
  drawPrograms(data, cells, filters);
  document.getElementById("matching").textContent = matchingSentence(data, cells, filters);
}

// The grid is one stop for the Tab key, and remembers its place.
matrix.addEventListener("focusin", ({ target }) => {
  matrix.querySelector('[tabindex="0"]')?.setAttribute("tabindex", -1);
  target.setAttribute("tabindex", 0);
});

matrix.addEventListener("keydown", (event) => {
  const here = event.target.closest("td");
  if (!here || event.altKey || event.ctrlKey || event.metaKey) return;
  const across = [...here.parentElement.querySelectorAll("a")];
  const down = [...matrix.querySelectorAll(`td:nth-child(${here.cellIndex + 1}) a`)];
  const step = (links, distance) => links[links.indexOf(event.target) + distance] ?? event.target;
  const next = {
    ArrowLeft: step(across, -1),
    ArrowRight: step(across, 1),
    ArrowUp: step(down, -1),
    ArrowDown: step(down, 1),
    Home: across[0],
    End: across.at(-1),
  }[event.key];
  if (next) event.preventDefault();
  next?.focus();
});
