// The cases as columns, as html_data.py packs them. A row is one case, across all runs.

const ABSENT = -1; // the verdict of a case that a run does not hold
const MOST_PROGRAMS_LISTED = 200;

function inflate(base64) {
  const binary = atob(base64);
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < binary.length; index++) bytes[index] = binary.charCodeAt(index);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")));
}

const unpackColumn = async (base64) => new Uint32Array(await inflate(base64).arrayBuffer());

async function loadData() {
  const data = await inflate(document.getElementById("data").textContent).json();
  for (const name of ["headOf", "axesOf", "clauseSetOf"]) data[name] = await unpackColumn(data[name]);
  for (const [index, run] of data.runs.entries()) {
    run.outcomeOf = await unpackColumn(run.outcomeOf);
    run.packedEvidence = document.getElementById(`evidence-${index}`);
  }
  data.heads = data.heads.map(([suite, call, op, datatype]) => ({ suite, call, op, datatype }));
  data.axes = data.axes.map(([text, window, sync, program]) => ({ text, window, sync, program }));
  return data;
}

const verdictNumber = (run, row) => run.verdictOfOutcome[run.outcomeOf[row]];
const findingNumber = (run, row) => run.findingOfOutcome[run.outcomeOf[row]];
const operatorName = (op) => op ?? "Compare_and_swap";
const cellAnchor = (op, datatype) => `cell-${op ?? "CAS"}-${datatype}`;

function caseId(data, row) {
  const { suite, call, op, datatype } = data.heads[data.headOf[row]];
  const { text, program } = data.axes[data.axesOf[row]];
  return (program ? [suite, text] : [suite, call, op ?? "-", datatype, text]).join("/");
}

/** Evidence is most of the file, so it stays packed until a case is opened. */
async function outcomeAt(run, row) {
  run.evidence ??= inflate(run.packedEvidence.textContent).text().then((text) => text.split("\n"));
  return JSON.parse((await run.evidence)[run.outcomeOf[row]]);
}

/** One fault shows as fail in one run and as crash in the next. A run that lacks the case has no say. */
function differenceTest(data) {
  const kinds = data.verdicts.map((verdict) => (data.failing.includes(verdict) ? "fail" : verdict));
  return (row) => {
    let first;
    for (const run of data.runs) {
      const verdict = verdictNumber(run, row);
      if (verdict !== ABSENT && kinds[verdict] !== (first ??= kinds[verdict])) return true;
    }
    return false;
  };
}

function rowTests(data, filters) {
  const allows = (name, value) => !filters[name] || filters[name] === value;
  const heads = data.heads.map((head) => allows("suite", head.suite) && allows("call", head.call));
  const axes = data.axes.map((setting) => allows("window", setting.window) && allows("sync", setting.sync));
  const tests = [(row) => heads[data.headOf[row]] && axes[data.axesOf[row]]];
  const owner = data.runs.find((run) => run.findings.includes(filters.finding));
  if (owner) {
    const wanted = owner.findings.indexOf(filters.finding) + 1;
    tests.push((row) => findingNumber(owner, row) === wanted);
  }
  if (filters.verdict) {
    const names = filters.verdict === "failing" ? data.failing : [filters.verdict];
    const wanted = data.verdicts.map((verdict) => names.includes(verdict));
    const runs = owner ? [owner] : data.runs;
    tests.push((row) => runs.some((run) => wanted[verdictNumber(run, row)]));
  }
  if (filters.differ) tests.push(differenceTest(data));
  return tests;
}

/** An exploration has thousands of programs, so those that passed everywhere then share a cell, named null. */
function programCells(data) {
  const names = data.axes.map((setting) => setting.program);
  if (Object.keys(data.programs).length <= MOST_PROGRAMS_LISTED) return names;
  const notable = new Set();
  for (let row = 0; row < data.axesOf.length; row++) {
    const passed = (run) => (data.verdicts[verdictNumber(run, row)] ?? "pass") === "pass";
    if (!data.runs.every(passed)) notable.add(names[data.axesOf[row]]);
  }
  return names.map((name) => (notable.has(name) ? name : null));
}

/** Every cell of the grid and of the programs by its anchor, with the rows that pass the filters. */
function selectCells(data, filters) {
  const cells = new Map();
  for (const { name, legal } of data.datatypes) {
    for (const [column, op] of data.operators.entries()) {
      cells.set(cellAnchor(op, name), { anchor: cellAnchor(op, name), title: `${operatorName(op)} on ${name}`, legal: legal[column], rows: [] });
    }
  }
  const rowsOfHead = data.heads.map((head) => cells.get(cellAnchor(head.op, head.datatype))?.rows);
  data.programCells ??= programCells(data);
  const rowsOfAxes = data.axes.map((setting, index) => {
    if (!setting.program) return null;
    const name = data.programCells[index];
    const anchor = name ? `program-${name}` : "other-programs";
    const says = name ? data.programs[name] : "These passed.";
    if (!cells.has(anchor)) cells.set(anchor, { anchor, title: name ?? "other programs", says, legal: true, rows: [] });
    return cells.get(anchor).rows;
  });
  const tests = rowTests(data, filters);
  for (let row = 0; row < data.headOf.length; row++) {
    if (tests.every((test) => test(row))) (rowsOfAxes[data.axesOf[row]] ?? rowsOfHead[data.headOf[row]]).push(row);
  }
  return cells;
}

/** [verdict, times] for each verdict that the run gave to some of these rows. */
function tally(data, run, rows) {
  const times = data.verdicts.map(() => 0);
  for (const row of rows) {
    const verdict = verdictNumber(run, row);
    if (verdict !== ABSENT) times[verdict]++;
  }
  return data.verdicts.map((verdict, index) => [verdict, times[index]]).filter((entry) => entry[1]);
}

const GRAVEST_FIRST = ["crash", "hang", "fail", "error", "not-run", "inconclusive", "advisory", "pass", "unsupported"];
const spellTally = (counts) => counts.map(([verdict, times]) => `${number(times)} ${verdict}`).join(", ") || "no case";
