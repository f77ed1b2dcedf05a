// The panel that lists a cell's cases, the gravest first.

const CASES_AT_A_TIME = 50;
const panel = document.getElementById("cell");

function gravestFirst(data, rows) {
  const gravity = data.verdicts.map((verdict) => GRAVEST_FIRST.indexOf(verdict));
  const gravest = (row) => Math.min(...data.runs.map((run) => gravity[verdictNumber(run, row)] ?? Infinity));
  return rows.map((row) => [gravest(row), row]).sort((one, other) => one[0] - other[0]).map((entry) => entry[1]);
}

function caseEntry(data, row, filters) {
  const head = data.heads[data.headOf[row]];
  const verdicts = data.runs.map((run) => {
    const verdict = data.verdicts[verdictNumber(run, row)];
    return element("span", { class: "verdict" }, letter(run), mark(verdict ?? "untested"), verdict ?? "absent");
  });
  const axes = data.axes[data.axesOf[row]].text.replaceAll(",", ", ");
  const name = element("span", {}, `${head.suite} / ${data.axes[data.axesOf[row]].program ? "" : head.call} `, element("span", { class: "quiet" }, axes));
  const entry = element("details", { class: "case" }, element("summary", {}, element("span", {}, verdicts), name));
  const fill = async () => {
    const evidence = await Promise.all(data.runs.map((run) => evidenceOf(data, run, row, filters)));
    entry.append(element("div", { class: "evidence" }, evidence));
  };
  entry.addEventListener("toggle", fill, { once: true });
  return entry;
}

function caseList(data, rows, filters) {
  const list = element("div");
  const extend = () => {
    const shown = list.childElementCount;
    const entries = rows.slice(shown, shown + CASES_AT_A_TIME).map((row) => caseEntry(data, row, filters));
    list.append(...entries);
    const left = rows.length - list.childElementCount;
    more.textContent = `Show more (${number(left)} left)`;
    more.hidden = left === 0;
    return entries[0];
  };
  const more = button("", () => extend().firstChild.focus());
  extend()?.setAttribute("open", "");
  return [list, paragraph(more)];
}

function openCell(data, cell, filters) {
  const title = element("h2", { id: "cell-title" }, cell.title);
  const link = element("a", { href: address(cell.anchor, filters) }, "Link to this cell");
  const close = button("Close", () => panel.close());
  close.autofocus = true;
  const content = element(
    "div",
    {},
    element("header", {}, title, link, close),
    !cell.legal && element("p", { class: "notice" }, "The standard does not list this pair as allowed, so no case on it can fail."),
    data.runs.map((run) => paragraph(letter(run), run.letter && ` ${run.title}: `, spellTally(tally(data, run, cell.rows)))),
    spellFilters(filters) && element("p", { class: "quiet" }, `Filtered by ${spellFilters(filters)}`),
    caseList(data, gravestFirst(data, cell.rows), filters),
  );
  panel.replaceChildren(content);
  if (!panel.open) panel.showModal();
  panel.scrollTop = 0;
}
