// Under which window kinds, calls and counts a cell's pair was right.

const MOST_COUNTS_LISTED = 6;
const UNTRACED_DEATHS = "The library also crashed or hung with no case to charge, so nothing can be called safe.";

/** "fail", "pass", or the gravest other verdict. What a case of an open point shows does not spoil a pass. */
function stateOf(data, run, rows) {
  const binding = rows.filter((row) => data.suites[headAt(data, row).suite]);
  const gravest = gravestOf(tally(data, run, binding.length ? binding : rows));
  return data.failing.includes(gravest) ? "fail" : gravest;
}

/** A link for each verdict among these rows, which are exactly those that the filters keep. */
const verdictLinks = (data, run, rows, filters) =>
  commaSeparated(tally(data, run, rows).map(([verdict, times]) => countLink(times, VERDICT_WORDS[verdict] ?? verdict, { ...filters, verdict })));

/** The counts that were tried, in rising order, with neighbours that fared alike joined. */
function stretchesOf(data, run, rows) {
  const stretches = [];
  for (const [count, own] of [...grouped(rows, (row) => axesAt(data, row).count)].sort((one, other) => one[0] - other[0])) {
    const state = stateOf(data, run, own);
    if (stretches.at(-1)?.state !== state) stretches.push({ state, counts: [], rows: [] });
    stretches.at(-1).counts.push(count);
    stretches.at(-1).rows.push(...own);
  }
  return stretches;
}

function stretchEntry(data, run, { state, counts, rows }, filters) {
  const [least, most] = [counts[0], counts.at(-1)];
  const tried = counts.map(number).join("; ");
  let words = `${counts.length > 1 ? "counts" : "count"} ${tried}`;
  if (counts.length > MOST_COUNTS_LISTED) words = `${counts.length} counts from ${number(least)} to ${number(most)}`;
  const links = verdictLinks(data, run, rows, { ...filters, least, most });
  return element("li", {}, mark(state), element("span", { title: `Tried: ${tried}` }, `${words}: `, links));
}

/** A count is shown only beside the call and the form that it was tried with, since a fault may need either. */
function callLines(data, run, rows, filters) {
  const isOf = (call, form) => (row) => headAt(data, row).call === call && axesAt(data, row).form === form;
  const line = (call, form) => {
    const entries = stretchesOf(data, run, rows.filter(isOf(call, form))).map((stretch) => stretchEntry(data, run, stretch, { ...filters, call, form }));
    const name = form === "plain" ? capitalized(call) : `${capitalized(call)}, ${FORM_WORDS[form]}`;
    return entries.length > 0 && field(name, element("ul", { class: "tally" }, entries));
  };
  const programs = rows.filter((row) => axesAt(data, row).program);
  const ofPrograms = () => element("li", {}, mark(stateOf(data, run, programs)), element("span", {}, verdictLinks(data, run, programs, { ...filters, form: "program" })));
  return [
    data.calls.map((call) => ["plain", "derived", "race"].map((form) => line(call, form))),
    programs.length > 0 && field("Programs that use it", element("ul", { class: "tally" }, ofPrograms())),
  ];
}

function windowEntry(data, run, cell, { kind, state, rows, filters }) {
  const line = [mark(state), `${data.windows[kind]}: `, rows.length ? verdictLinks(data, run, rows, filters) : "no case of the run"];
  if (cell.program || !rows.length) return element("p", { class: "window" }, line);
  return element("details", { class: "fold window" }, element("summary", {}, line), element("dl", { class: "fields" }, callLines(data, run, rows, filters)));
}

function safetySentence(data, run, windows) {
  const named = (wanted) => windows.filter(({ state, isHeldBack }) => wanted(state !== "fail" && isHeldBack ? "held" : state)).map(({ kind }) => data.windows[kind]);
  const parts = [
    [run.untracedDeaths ? "All cases passed on" : "Safe in all that was tried on", named((state) => state === "pass")],
    ["Some cases fail on", named((state) => state === "fail")],
    ["Probably unsafe, as cases were held back after a failure, on", named((state) => state === "held")],
    ["No full answer on", named((state) => state && !["pass", "fail", "held"].includes(state))],
    ["Not tried on", named((state) => !state)],
  ];
  return parts.filter(([, names]) => names.length).map(([lead, names]) => [element("b", {}, lead), ` ${names.join(", ")}. `]);
}

/** It covers the whole cell whatever the filters, since they could hide a failure. */
function safetyOf(data, run, cell, gridFilters) {
  const otherFailures = cell.otherFailures.filter((failure) => failure.run === run);
  const windows = Object.keys(data.windows).map((kind) => {
    const filters = { cell: cell.anchor, window: kind };
    const rows = cell.rows.filter(rowTest(data, filters)).filter((row) => verdictOf(run, row));
    const state = otherFailures.some(otherFailureTest(data, filters)) ? "fail" : stateOf(data, run, rows);
    const isHeldBack = rows.some((row) => gist(run, row, "held"));
    return { kind, state, isHeldBack, rows, filters: { ...filters, run: run.letter } };
  });
  const tried = windows.filter(({ state }) => state);
  if (!tried.length) return null;
  const findings = new Set([...cell.rows.map((row) => gist(run, row, "finding")), ...otherFailures.map(({ finding }) => finding)]);
  const otherFailureLine = (failure) => paragraph(`${capitalized(otherFailureWords(failure))}: `, element("code", {}, caseId(data, failure.row)));
  return element(
    "div",
    { class: "safety" },
    run.letter && element("h3", {}, letter(run), " ", run.title),
    paragraph(safetySentence(data, run, windows), run.untracedDeaths > 0 && UNTRACED_DEATHS),
    tried.map((window) => windowEntry(data, run, cell, window)),
    otherFailures.map(otherFailureLine),
    [...findings].filter(Boolean).sort((one, other) => one - other).map((finding) => element("p", { class: "small" }, findingLine(run, finding, gridFilters))),
  );
}
