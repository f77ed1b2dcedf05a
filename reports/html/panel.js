// The panel that lists cases, the gravest first: those of a cell, or those behind a count.

const CASES_AT_A_TIME = 50;
const MOST_PRINTED = 1000;
const panel = document.getElementById("cell");

function gravestFirst(data, rows, runs) {
  const gravity = (run, row) => (verdictOf(run, row) ? GRAVEST_FIRST.indexOf(verdictOf(run, row)) : GRAVEST_FIRST.length);
  const gravest = (row) => Math.min(...runs.map((run) => gravity(run, row)));
  return rows.map((row) => [gravest(row), row]).sort((one, other) => one[0] - other[0]).map((entry) => entry[1]);
}

function caseEntry(data, row, gridFilters) {
  const { suite, call, op, datatype } = headAt(data, row);
  const { text, program } = axesAt(data, row);
  const verdicts = data.runs.map((run) => element("span", { class: "verdict" }, letter(run), mark(verdictOf(run, row) ?? "untested"), verdictOf(run, row) ?? "absent"));
  const subject = program ? `Program ${program}` : `${capitalized(call)}${op ? `, ${op}` : ""} on ${datatype}`;
  const particulars = program ? text.slice(program.length + 1) : `${suite} suite,${text}`;
  const name = element("span", {}, `${subject} `, element("span", { class: "quiet" }, particulars.replaceAll(",", ", ")));
  return lazyFold({ class: "case" }, [element("span", {}, verdicts), name], async () => {
    const evidence = await Promise.all(data.runs.map((run) => evidenceOf(data, run, row, gridFilters)));
    return element("div", { class: "evidence" }, paragraph(caseLink(caseId(data, row))), evidence);
  });
}

function caseList(data, rows, gridFilters) {
  const list = element("div", { class: "cases" });
  const status = element("span", { class: "shown" });
  list.extend = (wanted = CASES_AT_A_TIME) => {
    const entries = rows.slice(list.childElementCount, list.childElementCount + wanted).map((row) => caseEntry(data, row, gridFilters));
    list.append(...entries);
    status.textContent = `These are the first ${number(list.childElementCount)} of ${counted(rows.length, "case")}. `;
    rest.hidden = list.childElementCount === rows.length;
    return entries[0];
  };
  const rest = paragraph(status, button("Show more", () => list.extend().firstChild.focus()));
  list.extend()?.setAttribute("open", "");
  return [list, rest];
}

function extendForPrint() {
  const list = panel.open && panel.querySelector(".cases");
  if (list) list.extend(Math.max(0, MOST_PRINTED - list.childElementCount));
}

const idList = (data, rows) =>
  lazyFold({ class: "fold ids on-screen" }, "Their ids", () => copyable(rows.map((row) => caseId(data, row)).join("\n")));

function tallyLine(data, run, rows, filters) {
  const counts = tally(data, run, rows);
  const isMeant = runsMeant(data, filters).every((meant) => meant === run);
  const narrowed = (verdict) => (isMeant ? { verdict } : { also: [filters.also, `${run.letter}-${verdict}`].filter(Boolean).join() });
  const links = counts.map(([verdict, times]) => countLink(times, verdict, { ...filters, ...narrowed(verdict) }));
  return paragraph(letter(run), run.letter && ` ${run.title}: `, links.length ? commaSeparated(links) : "no case");
}

function showPanel(data, { title, links, about, rows, filters, gridFilters }) {
  const close = element("button", { type: "button", class: "close" }, "Close");
  close.autofocus = true;
  const ordered = gravestFirst(data, rows, runsMeant(data, filters));
  const listing = rows.length > 1 && [data.runs.map((run) => tallyLine(data, run, rows, filters)), idList(data, ordered)];
  const header = element("header", {}, element("h2", { id: "cell-title" }, title), links, close);
  panel.replaceChildren(element("div", {}, header, about, listing, caseList(data, ordered, gridFilters)));
  if (panel.open) close.focus();
  else panel.showModal();
  panel.scrollTop = 0;
}

const missingNotice = (missing) => missing.length > 0 && element("p", { class: "notice damage", role: "alert" }, missing.join(" "));

function openCell(data, cell, { filters, missing }) {
  const ownFilters = { ...filters, cell: cell.anchor };
  const rows = cell.rows.filter(rowTest(data, ownFilters));
  const words = spellFilters(data, filters);
  const about = [
    missingNotice(missing),
    !cell.legal && element("p", { class: "notice" }, "The standard does not list this pair as allowed, so no case on it can fail."),
    cell.says && paragraph(cell.says),
    cell.legal && cell.program !== null && data.runs.map((run) => safetyOf(data, run, cell, filters)),
    element("h3", { class: "minor" }, counted(rows.length, "case"), words && `: ${words}`),
  ];
  const links = element("a", { href: address(cell.anchor, filters) }, "Link to this cell");
  showPanel(data, { title: cell.title, links, about, rows, filters: ownFilters, gridFilters: filters });
}

function openCases(data, { filters, missing }, gridFilters) {
  const rows = missing.length ? [] : data.rows.filter(rowTest(data, filters));
  const words = !filters.id && capitalized(spellFilters(data, filters));
  const about = [
    missingNotice(missing),
    words && element("p", { class: "meant" }, words, "."),
    filters.search && searchNotes(data, filters.search, gridFilters),
    !rows.length && !missing.length && paragraph("This report holds no such case."),
  ];
  let links = null;
  if (rows.length === 1) links = element("a", { href: address(data.ownCell(rows[0]).anchor, {}) }, `All of ${data.ownCell(rows[0]).title}`);
  if (rows.length > 1) links = element("a", { href: address("grid", filters) }, "Show in the grid");
  showPanel(data, { title: counted(rows.length, "case"), links, about, rows, filters, gridFilters });
}
