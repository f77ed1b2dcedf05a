// The cases as columns, as html_data.py packs them. A row is one case, across all runs.
// The rows after `data.rows` have no outcomes. They are the runs' `otherFailures`, such as the examples of findings.

const GRAVEST_FIRST = ["crash", "hang", "fail", "error", "not-run", "inconclusive", "advisory", "pass", "unsupported"];

function inflate(base64) {
  const binary = atob(base64);
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < binary.length; index++) bytes[index] = binary.charCodeAt(index);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")));
}

const unpackColumn = async (base64) => new Uint32Array(await inflate(base64).arrayBuffer());

async function loadData() {
  const data = await inflate(document.getElementById("data").textContent).json();
  for (const name of ["headOf", "axesOf", "clauseSetOf", "rarityOf"]) data[name] = await unpackColumn(data[name]);
  for (const [index, run] of data.runs.entries()) {
    run.outcomeOf = await unpackColumn(run.outcomeOf);
    run.packedEvidence = document.getElementById(`evidence-${index}`);
  }
  data.heads = data.heads.map(([suite, call, op, datatype, column]) => ({ suite, call, op, datatype, column }));
  const asUse = ([window, call, column, datatype]) => ({ window, call, column, datatype });
  data.axes = data.axes.map(([text, window, modes, count, form, program, uses]) => ({ text, window, modes, count, form, program, uses: uses.map(asUse) }));
  data.rows = [...Array(data.length).keys()];
  return data;
}

/** A field of html_columns.Gist. The verdict is null if the run does not hold the case. */
const gist = (run, row, field) => run.gists[field][run.outcomeOf[row]];
const verdictOf = (run, row) => gist(run, row, "verdict");
const headAt = (data, row) => data.heads[data.headOf[row]];
const axesAt = (data, row) => data.axes[data.axesOf[row]];
const columnName = (column) => ({ CAS: "Compare_and_swap", PUT: "Put", GET: "Get" })[column] ?? column;

/** The kinds of call that a case makes, as in html_uses.Use. A matrix case has one, and every case at least one. */
function usesAt(data, row) {
  const { program, window, uses } = axesAt(data, row);
  if (program) return uses.length ? uses : [{ window }];
  const { call, column, datatype } = headAt(data, row);
  return [{ window, call, column, datatype }];
}

function caseId(data, row) {
  const { suite, call, op, datatype } = headAt(data, row);
  const { text, program } = axesAt(data, row);
  return (program ? [suite, text] : [suite, call, op ?? "-", datatype, text]).join("/");
}

/** The row of a case's id in any letter case, or undefined. */
function rowOfId(data, id) {
  data.rowsById ??= new Map(data.rows.map((row) => [caseId(data, row).toLowerCase(), row]));
  return data.rowsById.get(id.toLowerCase());
}

/** Evidence is most of the file, so it stays packed until a case is opened. */
async function outcomeAt(run, row) {
  run.evidence ??= inflate(run.packedEvidence.textContent).text().then((text) => text.split("\n"));
  return JSON.parse((await run.evidence)[run.outcomeOf[row]]);
}

/** [verdict, times] for each verdict that the run gave to some of these rows. */
function tally(data, run, rows) {
  const times = new Map(data.verdicts.map((verdict) => [verdict, 0]));
  for (const row of rows) {
    const verdict = verdictOf(run, row);
    if (verdict) times.set(verdict, times.get(verdict) + 1);
  }
  return [...times].filter((entry) => entry[1]);
}

const gravestOf = (counts) => GRAVEST_FIRST.find((verdict) => counts.some((entry) => entry[0] === verdict));
const timesOf = (counts, verdicts) => counts.reduce((sum, [verdict, times]) => sum + (verdicts.includes(verdict) ? times : 0), 0);
const spellTally = (counts) => counts.map(([verdict, times]) => `${number(times)} ${verdict}`).join(", ") || "no case";
