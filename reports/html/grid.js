// The grid of operators by datatypes.

const matrix = document.getElementById("matrix");

/** One run's part of a cell: its gravest verdict, with fail, crash and hang counted as one. */
function cellMark(data, counts, legal) {
  const gravest = gravestOf(counts);
  if (!gravest) return mark(legal ? "untested" : "illegal");
  const alike = data.failing.includes(gravest) ? data.failing : [gravest];
  const times = timesOf(counts, alike);
  const made = mark(alike === data.failing ? "fail" : gravest);
  const hasRoom = data.runs.length <= 2;
  if (hasRoom && gravest !== "pass" && gravest !== "unsupported") made.append(times < 1000 ? times : `${Math.floor(times / 1000)}k`);
  made.classList.toggle("crowded", made.textContent.length > 2);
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
  const corner = element("th", { scope: "rowgroup" }, capitalized(title));
  return element("tbody", {}, element("tr", { class: "operators" }, corner, columns));
}

/** By anchor, each cell with the rows that its marks stand for. */
function filteredCells(data, filters) {
  // A mark for the differing cases alone would belie the rest of its cell, so `differ` only chooses cells.
  const { differ, ...others } = filters;
  const keeps = rowTest(data, others);
  const filtered = (cell) => {
    const rows = cell.rows.filter(keeps);
    return { ...cell, rows: differ && !rows.some((row) => differs(data, row)) ? [] : rows };
  };
  return new Map([...data.cells].map(([anchor, cell]) => [anchor, filtered(cell)]));
}

function matchingSentence(data, filters) {
  const matching = data.rows.filter(rowTest(data, filters)).length;
  const words = spellFilters(data, filters);
  data.isUneven ??= data.runs.some((run) => run.outcomeOf.includes(0));
  return [
    countLink(matching, matching === 1 ? "case" : "cases", filters),
    words ? `: ${words}. ` : ". ",
    filters.differ && "The marks are of whole cells. A run that did not judge a case does not differ on it. ",
    data.isUneven && "Not every run holds every case. ",
    !matrix.hidden && "CAS is Compare_and_swap.",
  ];
}

function drawPrograms(data, cells, filters) {
  const listed = [...cells.values()].filter((cell) => "says" in cell && cell.rows.length);
  const line = (cell) => element("tr", {}, element("th", { scope: "row" }, cell.title), gridCell(data, cell, filters), element("td", { class: "says" }, cell.says));
  const table = document.getElementById("programs");
  table.replaceChildren(element("tbody", {}, listed.map(line)));
  for (const link of table.querySelectorAll("a")) link.removeAttribute("tabindex");
  document.getElementById("program-list").hidden = !listed.length;
}

function drawGrid(data, filters) {
  const cells = filteredCells(data, filters);
  const groups = new Map();
  for (const { name, group } of data.datatypes) {
    const own = data.operators.map((op) => cells.get(cellAnchor(op, name)));
    if (Object.keys(filters).length && !own.some((cell) => cell.rows.length)) continue;
    if (!groups.has(group)) groups.set(group, groupOfTypes(data, group));
    groups.get(group).append(element("tr", {}, element("th", { scope: "row" }, name), own.map((cell) => gridCell(data, cell, filters))));
  }
  matrix.replaceChildren(...groups.values());
  matrix.hidden = data.axes.every((setting) => setting.program);
  matrix.style.setProperty("--runs", data.runs.length);
  matrix.querySelector("a")?.setAttribute("tabindex", 0);
  drawPrograms(data, cells, filters);
  document.getElementById("matching").replaceChildren(element("span", {}, matchingSentence(data, filters)));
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
