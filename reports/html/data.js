// The cases as columns, as html_data.py packs them. A row is one case, across all runs.

const ABSENT = -1; // the verdict of a case that a run does not hold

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
  data.axes = data.axes.map(([text, window, sync]) => ({ text, window, sync }));
  return data;
}

const verdictNumber = (run, row) => run.verdictOfOutcome[run.outcomeOf[row]];
const findingNumber = (run, row) => run.findingOfOutcome[run.outcomeOf[row]];
const operatorName = (op) => op ?? "Compare_and_swap";
const cellAnchor = (op, datatype) => `cell-${op ?? "CAS"}-${datatype}`;

function caseId(data, row) {
  const { suite, call, op, datatype } = data.heads[data.headOf[row]];
  return [suite, call, op ?? "-", datatype, data.axes[data.axesOf[row]].text].join("/");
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

/** Every cell of the grid by its anchor, with the rows that pass the filters. */
function selectCells(data, filters) {
  const cells = new Map();
  for (const { name, legal } of data.datatypes) {
    for (const [column, op] of data.operators.entries()) {
      cells.set(cellAnchor(op, name), { op, datatype: name, legal: legal[column], rows: [] });
    }
  }
  const rowsOfHead = data.heads.map((head) => cells.get(cellAnchor(head.op, head.datatype)).rows);
  const tests = rowTests(data, filters);
  for (let row = 0; row < data.headOf.length; row++) {
    if (tests.every((test) => test(row))) rowsOfHead[data.headOf[row]].push(row);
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
