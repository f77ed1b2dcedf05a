// The grid of operators by datatypes.

const matrix = document.getElementById("matrix");

/** One run's part of a cell: its gravest verdict, with fail, crash and hang counted as one. */
function cellMark(data, { counts, otherFailures }, legal) {
  const gravest = gravestOf(counts);
  const isFailing = data.failing.includes(gravest);
  if (otherFailures.length && !isFailing) return mark("fail");
  if (!gravest) return mark(legal ? "untested" : "illegal");
  const times = timesOf(counts, isFailing ? data.failing : [gravest]);
  const made = mark(isFailing ? "fail" : gravest);
  const hasRoom = data.runs.length <= 2;
  if (hasRoom && gravest !== "pass" && gravest !== "unsupported") made.append(times < 1000 ? times : `${Math.floor(times / 1000)}k`);
  made.classList.toggle("crowded", made.textContent.length > 2);
  return made;
}

const isInUse = (cell) => cell.rows.length > 0 || cell.otherFailures.length > 0;

function gridCell(data, cell, filters) {
  const attributes = cell.legal ? {} : { class: "illegal-pair" };
  if (!isInUse(cell)) {
    const words = cell.legal ? "untested" : "illegal pair";
    return element("td", { ...attributes, title: words, "aria-label": words }, cell.legal && mark("untested"));
  }
  const parts = data.runs.map((run) => ({
    run,
    counts: tally(data, run, cell.rows),
    otherFailures: cell.otherFailures.filter((failure) => failure.run === run),
  }));
  const spellPart = ({ run, counts, otherFailures }) =>
    [`${run.letter} ${spellTally(counts)}`.trim(), ...new Set(otherFailures.map(otherFailureWords))].join(", and ");
  const label = `${cell.title}${cell.legal ? "" : ", an illegal pair"}: ${parts.map(spellPart).join("; ")}`;
  const link = { id: cell.anchor, href: address(cell.anchor, filters), title: label, "aria-label": label, tabindex: -1 };
  return element("td", attributes, element("a", link, parts.map((part) => cellMark(data, part, cell.legal))));
}

/** Each group of types repeats the operators, so that they are never far away, on paper either. */
function groupOfTypes(data, group) {
  const title = group.replace("c_i", "C i").replace("multi_", "multi-").replace("_", " ");
  const letters = () => data.runs.length > 1 && element("span", { class: "letters" }, data.runs.map((run) => element("span", {}, run.letter)));
  const heading = (column) => (column === "CAS" ? element("abbr", { title: columnName(column) }, column) : column);
  const columns = data.columns.map((column) => element("th", { scope: "col" }, heading(column), letters()));
  const corner = element("th", { scope: "rowgroup" }, capitalized(title));
  return element("tbody", {}, element("tr", { class: "operators" }, corner, columns));
}

/** By anchor, each cell with only the rows and other failures that the filters keep. */
function filteredCells(data, filters) {
  // A mark for the differing cases alone would hide the rest of its cell, so `differ` only chooses cells.
  const { differ, ...others } = filters;
  const filtered = (cell) => {
    const own = { ...others, cell: cell.anchor };
    const isChosen = isInUse(cell) && (others.cell ?? cell.anchor) === cell.anchor;
    const rows = isChosen ? cell.rows.filter(rowTest(data, own)) : [];
    const otherFailures = isChosen ? cell.otherFailures.filter(otherFailureTest(data, own)) : [];
    const isShown = !differ || rows.some((row) => differs(data, row));
    return { ...cell, rows: isShown ? rows : [], otherFailures: isShown ? otherFailures : [] };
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
    filters.differ && "The marks are of whole cells. A pair that only one run supports is a difference, but other unjudged cases are not. ",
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
  const showsEveryType = !Object.keys(filters).length && data.axes.some((setting) => !setting.program);
  for (const { name, group } of data.datatypes) {
    const own = data.columns.map((column) => cells.get(cellAnchor(column, name)));
    if (!showsEveryType && !own.some(isInUse)) continue;
    if (!groups.has(group)) groups.set(group, groupOfTypes(data, group));
    groups.get(group).append(element("tr", {}, element("th", { scope: "row" }, name), own.map((cell) => gridCell(data, cell, filters))));
  }
  matrix.replaceChildren(...groups.values());
  // An exploration keeps the steps only of its failures, so a grid of it would show no pass.
  matrix.hidden = data.runs.every((run) => run.explored);
  matrix.style.setProperty("--columns", data.columns.length);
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
