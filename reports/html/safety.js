// Under which window kinds and counts a cell's pair was right.

function grouped(rows, keyOf) {
  const groups = new Map();
  for (const row of rows) (groups.get(keyOf(row)) ?? groups.set(keyOf(row), []).get(keyOf(row))).push(row);
  return groups;
}

/** fail, pass, or the verdict of what was left open. What the standard leaves to the library spoils no pass. */
function stateOf(data, counts) {
  const gravest = gravestOf(counts);
  if (data.failing.includes(gravest)) return "fail";
  return gravest === "advisory" && timesOf(counts, ["pass"]) ? "pass" : gravest;
}

/** The counts that were tried, in rising order, with neighbours that fared alike joined. */
function stretchesOf(data, run, rows) {
  const stretches = [];
  for (const [count, own] of [...grouped(rows, (row) => axesAt(data, row).count)].sort((one, other) => one[0] - other[0])) {
    const state = stateOf(data, tally(data, run, own));
    if (stretches.at(-1)?.state !== state) stretches.push({ state, counts: [], rows: [] });
    stretches.at(-1).counts.push(count);
    stretches.at(-1).rows.push(...own);
  }
  return stretches;
}

function stretchEntry(data, run, { state, counts, rows }, filters, isProgram) {
  const verdict = state === "fail" ? "failing" : state;
  const times = timesOf(tally(data, run, rows), verdictsNamed(data, verdict));
  const [least, most] = [counts[0], counts.at(-1)];
  const listed = counts.length > 2 ? `${number(least)} to ${number(most)}` : counts.map(number).join(" and ");
  const link = countLink(times, VERDICT_WORDS[state] ?? state, { ...filters, verdict, ...(isProgram ? {} : { least, most }) });
  const size = !isProgram && element("span", { title: `Tried: ${counts.map(number).join("; ")}` }, `count ${listed}:`);
  return element("li", {}, mark(state), size, link);
}

function safetySentence(data, states) {
  const named = (wanted) => [...states].filter(([, state]) => wanted(state)).map(([window]) => data.windows[window]);
  const parts = [
    ["Safe in all that was tried on", named((state) => state === "pass")],
    ["Some cases fail on", named((state) => state === "fail")],
    ["No full answer on", named((state) => state !== "pass" && state !== "fail")],
    ["Not tried on", Object.keys(data.windows).filter((window) => !states.has(window)).map((window) => data.windows[window])],
  ];
  return parts.filter(([, windows]) => windows.length).map(([lead, windows]) => [element("b", {}, lead), ` ${windows.join(", ")}. `]);
}

/** Of the whole cell, whatever the filters: they could hide a failure. */
function safetyOf(data, run, cell, gridFilters) {
  const held = cell.rows.filter((row) => verdictOf(run, row));
  const byWindow = grouped(held, (row) => axesAt(data, row).window);
  const windows = Object.keys(data.windows).filter((window) => byWindow.has(window));
  if (!windows.length) return null;
  const line = (window) => {
    const filters = { cell: cell.anchor, run: run.letter, window };
    const entries = stretchesOf(data, run, byWindow.get(window)).map((stretch) => stretchEntry(data, run, stretch, filters, cell.program));
    return field(data.windows[window], element("ul", { class: "tally" }, entries));
  };
  const states = new Map(windows.map((window) => [window, stateOf(data, tally(data, run, byWindow.get(window)))]));
  const findings = [...new Set(held.map((row) => gist(run, row, "finding")))].filter(Boolean).sort((one, other) => one - other);
  return element(
    "div",
    { class: "safety" },
    run.letter && element("h3", {}, letter(run), " ", run.title),
    paragraph(safetySentence(data, states)),
    element("dl", { class: "fields" }, windows.map(line)),
    findings.map((finding) => element("p", { class: "small" }, findingLine(run, finding, gridFilters))),
  );
}
