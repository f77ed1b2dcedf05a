// What each filter of an address keeps, and how it reads in words.

const runNamed = (data, letter) => data.runs.find((run) => run.letter === letter);
const runName = (run) => `${run.letter} (${run.title})`;

function findingNamed(data, anchor) {
  for (const run of data.runs) {
    const index = run.findings.findIndex((finding) => finding.anchor === anchor);
    if (index >= 0) return { run, number: index + 1, ...run.findings[index] };
  }
}

/** The runs of which the filters speak. */
function runsMeant(data, filters) {
  const named = findingNamed(data, filters.finding)?.run ?? runNamed(data, filters.run);
  return named ? [named] : data.runs;
}

function verdictsNamed(data, name) {
  const unjudged = data.verdicts.filter((verdict) => !data.judged.includes(verdict));
  return new Map(Object.entries({ failing: data.failing, judged: data.judged, unjudged })).get(name) ?? [name];
}

/** Reads a text such as A-pass,B-not-run, and gives a run and a verdict for each part. */
const verdictsByRun = (data, text) => text.split(",").map((part) => part.split(/-(.*)/)).map(([letter, verdict]) => [runNamed(data, letter), verdict]);

/** Whether a run supports no case of a cell, as when its library lacks the type. */
function lacksCell(data, run, cell) {
  run.lackedCells ??= new Map();
  if (!run.lackedCells.has(cell)) run.lackedCells.set(cell, gravestOf(tally(data, run, cell.rows)) === "unsupported");
  return run.lackedCells.get(cell);
}

/** Fail, crash and hang count as one, since a fault shows as any of them. An unjudged case counts only if its run lacks the cell. */
function differs(data, row) {
  const withASay = data.runs.filter((run) => data.judged.includes(verdictOf(run, row)) || (verdictOf(run, row) && lacksCell(data, run, data.ownCell(row))));
  return new Set(withASay.map((run) => (data.failing.includes(verdictOf(run, row)) ? "fail" : verdictOf(run, row)))).size > 1;
}

/** An entry of a list or an object, and never something that they inherit. */
const entryOf = (table, key) => (Object.prototype.propertyIsEnumerable.call(table, key) ? table[key] : undefined);

const ofCase = (says, keeps) => ({ of: "case", says, keeps });
const ofUse = (field, says) => ({ of: "use", says, keeps: (data, value) => (row, use) => use[field] === value });
const ofRun = (says, keeps) => ({ of: "run", says, keeps });
const ofGist = (field, says) => ofRun(says, (data, value) => (row, run) => String(gist(run, row, field)) === value);
const aboutClause = (words) => (data, key) => entryOf(data.clauses, key) && `${words} ${key}`;
const aboutCount = (words) => (data, count) => /^\d+$/.test(count) && `${words} ${number(Number(count))}`;
const GATE_WORDS = { new: "failures that nothing excuses", known: "excused by an expectation", missing: "not run, with no excuse" };
const VERDICT_WORDS = { failing: "fail, crash or hang", judged: "judged", unjudged: "not judged", "not-run": "not run" };
const FORM_WORDS = { plain: "plain calls", derived: "derived datatypes", race: "races", program: "programs" };

/**
 * `says` gives a value in words, or something false if the report lacks it. `keeps` makes a test from a value.
 * The filters of a run must all hold in the same run, and those of a use in the same one of a program's uses.
 */
const FILTERS = {
  cell: {
    of: "use",
    says: (data, anchor) => data.cells.get(anchor)?.title,
    keeps: (data, anchor) => {
      const cell = data.cells.get(anchor);
      return (row, use) => (cell.column ? use.column === cell.column && use.datatype === cell.datatype : data.ownCell(row) === cell);
    },
  },
  op: ofUse("column", (data, column) => data.columns.includes(column) && `with ${columnName(column)}`),
  datatype: ofUse("datatype", (data, name) => data.datatypes.some((datatype) => datatype.name === name) && `on ${name}`),
  finding: ofRun(
    (data, anchor) => {
      const finding = findingNamed(data, anchor);
      return finding && `finding ${finding.run.letter}${finding.number}`;
    },
    (data, anchor) => {
      const finding = findingNamed(data, anchor);
      return (row, run) => run === finding.run && gist(run, row, "finding") === finding.number;
    },
  ),
  verdict: ofRun(
    (data, name) => entryOf(VERDICT_WORDS, name) ?? (data.verdicts.includes(name) && name),
    (data, name) => {
      const wanted = verdictsNamed(data, name);
      return (row, run) => wanted.includes(verdictOf(run, row));
    },
  ),
  symptom: ofGist("symptom", (data, name) => data.symptoms.includes(name) && `with the symptom ${name}`),
  effect: ofGist("effect", (data, value) => entryOf(data.effects, value) && `showing ${data.effects[value]}`),
  rarity: ofCase(
    (data, value) => entryOf(data.rarities, value) && `on ${data.rarities[value]}`,
    (data, value) => (row) => data.rarityOf[row] === Number(value),
  ),
  clause: ofGist("clause", aboutClause("charged to")),
  checks: { noun: "clause", ...ofCase(aboutClause("checking"), (data, key) => (row) => data.clauseSets[data.clauseSetOf[row]].includes(key)) },
  other_than: { noun: "clause", ...ofRun(aboutClause("not charged to"), (data, key) => (row, run) => gist(run, row, "clause") !== key) },
  reason: ofGist("reason", (data, value, run) => entryOf(run.reasons, value - 1) && `not judged: ${run.reasons[value - 1]}`),
  gate: ofGist("gate", (data, value) => entryOf(GATE_WORDS, value)),
  entry: ofGist("entry", (data, line, run) => Object.hasOwn(run.entries, line) && `excused by the expectation at line ${line}`),
  held: ofGist("held", (data, value) => entryOf(["not held back", "held back"], value)),
  suite: ofCase(
    (data, name) => Object.hasOwn(data.suites, name) && `in the ${name} suite`,
    (data, name) => (row) => headAt(data, row).suite === name,
  ),
  program: ofCase(
    (data, name) => entryOf(data.programs, name) && `of the program ${name}`,
    (data, name) => (row) => axesAt(data, row).program === name,
  ),
  form: ofCase(
    (data, form) => entryOf(FORM_WORDS, form) && `in ${FORM_WORDS[form]}`,
    (data, form) => (row) => axesAt(data, row).form === form,
  ),
  call: ofUse("call", (data, call) => data.calls.includes(call) && `through ${capitalized(call)}`),
  window: ofUse("window", (data, kind) => entryOf(data.windows, kind) && `on ${data.windows[kind]} windows`),
  sync: ofCase(
    (data, mode) => data.modes.includes(mode) && `under ${mode}`,
    (data, mode) => (row) => axesAt(data, row).modes.includes(mode),
  ),
  setting: ofCase(
    (data, setting) => setting.includes("=") && `with ${setting}`,
    (data, setting) => {
      const has = data.axes.map((axes) => settingsOf(axes).includes(setting));
      return (row) => has[data.axesOf[row]];
    },
  ),
  least: { noun: "count", ...ofCase(aboutCount("count from"), (data, count) => (row) => axesAt(data, row).count >= count) },
  most: { noun: "count", ...ofCase(aboutCount("count up to"), (data, count) => (row) => axesAt(data, row).count <= count) },
  run: ofRun(
    (data, letter) => runNamed(data, letter) && `in ${runName(runNamed(data, letter))}`,
    (data, letter) => (row, run) => run.letter === letter && verdictOf(run, row),
  ),
  passes: {
    noun: "run",
    ...ofCase(
      (data, letter) => runNamed(data, letter) && `passing in ${runName(runNamed(data, letter))}`,
      (data, letter) => (row) => verdictOf(runNamed(data, letter), row) === "pass",
    ),
  },
  also: {
    noun: "run and verdict",
    ...ofCase(
      (data, text) => {
        const wanted = verdictsByRun(data, text);
        const isKnown = wanted.every(([run, verdict]) => run && data.verdicts.includes(verdict));
        return isKnown && wanted.map(([run, verdict]) => `${verdict} in ${runName(run)}`).join(", ");
      },
      (data, text) => {
        const wanted = verdictsByRun(data, text);
        return (row) => wanted.every(([run, verdict]) => verdictOf(run, row) === verdict);
      },
    ),
  },
  differ: ofCase(() => "different between the runs", (data) => (row) => differs(data, row)),
  id: {
    noun: "case",
    ...ofCase(
      (data, id) => rowOfId(data, id) !== undefined && id,
      (data, id) => {
        const wanted = rowOfId(data, id);
        return (row) => row === wanted;
      },
    ),
  },
  search: { says: (data, text) => `found by “${text}”` }, // `conditionsOf` puts what the text means in its place
};

/** The name=value parts of a case's id. */
const settingsOf = (axes) => axes.text.split(/[,/]/).filter((part) => part.includes("="));

/** A condition is a filter's name and a list of values, of which one must hold. */
const conditionsOf = (data, filters) =>
  Object.entries(filters).flatMap(([name, value]) => (name === "search" ? readSearch(data, value).conditions : [[name, [String(value)]]]));

/** One test from all the conditions that are `of` a case, a use or a run. */
function testOf(data, conditions, of) {
  const anyOf = ([name, values]) => {
    const tests = values.map((value) => FILTERS[name].keeps(data, value));
    return (row, part) => tests.some((test) => test(row, part));
  };
  const tests = conditions.filter(([name]) => FILTERS[name].of === of).map(anyOf);
  return (row, part) => tests.every((test) => test(row, part));
}

function caseTest(data, conditions) {
  const [keepsCase, keepsUse] = [testOf(data, conditions, "case"), testOf(data, conditions, "use")];
  return (row) => keepsCase(row) && usesAt(data, row).some((use) => keepsUse(row, use));
}

function rowTest(data, filters) {
  const conditions = conditionsOf(data, filters);
  const [keepsCase, keepsInRun, runs] = [caseTest(data, conditions), testOf(data, conditions, "run"), runsMeant(data, filters)];
  return (row) => keepsCase(row) && runs.some((run) => keepsInRun(row, run));
}

/** Of a failure that is no result, only its case, its run and its finding are known. A filter on anything else drops it. */
function otherFailureTest(data, filters) {
  const conditions = conditionsOf(data, filters);
  const keepsCase = caseTest(data, conditions);
  return ({ run, row, finding }) => {
    const known = { run: run.letter, finding: run.findings[finding - 1]?.anchor, verdict: "failing" };
    return keepsCase(row) && conditions.every(([name, values]) => FILTERS[name].of !== "run" || values.includes(known[name]));
  };
}

function spellFilters(data, filters) {
  const run = runsMeant(data, filters)[0];
  const given = Object.keys(FILTERS).filter((name) => name in filters);
  return given.map((name) => FILTERS[name].says(data, filters[name], run)).join(", ");
}
