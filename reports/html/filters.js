// What each filter of an address keeps, and how it reads in words.

const runNamed = (data, letter) => data.runs.find((run) => run.letter === letter);
const runName = (run) => (run ? `${run.letter} (${run.title})` : "a run that is not here");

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

/** Reads A-pass,B-not-run. */
const verdictsByRun = (data, text) => text.split(",").map((part) => part.split(/-(.*)/)).map(([letter, verdict]) => [runNamed(data, letter), verdict]);

/** One fault shows as fail in one run and as crash in the next. A run that did not judge the case has no say. */
function differs(data, row) {
  const verdicts = data.runs.map((run) => verdictOf(run, row)).filter((verdict) => data.judged.includes(verdict));
  return new Set(verdicts.map((verdict) => (data.failing.includes(verdict) ? "fail" : verdict))).size > 1;
}

const ofHead = (field, says) => ({ says, keeps: (data, value) => (row) => headAt(data, row)[field] === value });
const ofAxes = (field, says) => ({ says, keeps: (data, value) => (row) => axesAt(data, row)[field] === value });
const ofGist = (field, says) => ({ says, ofRun: true, keeps: (data, value) => (row, run) => String(gist(run, row, field)) === value });
const GATE_WORDS = { new: "failures that nothing excuses", known: "excused by an expectation", missing: "not run, with no excuse" };
const VERDICT_WORDS = { failing: "fail, crash or hang", judged: "judged", unjudged: "not judged", "not-run": "not run" };

/** `keeps` makes a test of a row. All filters `ofRun` must hold in one and the same run. */
const FILTERS = {
  cell: { says: (data, value) => data.cells.get(value)?.title ?? value, keeps: (data, value) => (row) => data.cellOf[row].anchor === value },
  finding: {
    says: (data, value) => `finding ${findingNamed(data, value)?.run.letter ?? ""}${findingNamed(data, value)?.number ?? "that is not here"}`,
    ofRun: true,
    keeps: (data, value, wanted = findingNamed(data, value)?.number) => (row, run) => gist(run, row, "finding") === wanted,
  },
  verdict: {
    says: (data, value) => VERDICT_WORDS[value] ?? value,
    ofRun: true,
    keeps: (data, value, wanted = verdictsNamed(data, value)) => (row, run) => wanted.includes(verdictOf(run, row)),
  },
  effect: ofGist("effect", (data, value) => `showing ${data.effects[value]}`),
  rarity: { says: (data, value) => `on ${data.rarities[value]}`, keeps: (data, value) => (row) => data.rarityOf[row] === Number(value) },
  clause: ofGist("clause", (data, value) => `charged to ${value}`),
  checks: { says: (data, value) => `exercising ${value}`, keeps: (data, value) => (row) => data.clauseSets[data.clauseSetOf[row]].includes(value) },
  reason: ofGist("reason", (data, value, run) => `not judged: ${run.reasons[value - 1]}`),
  gate: ofGist("gate", (data, value) => GATE_WORDS[value]),
  entry: ofGist("entry", (data, value) => `excused by the expectation at line ${value}`),
  held: ofGist("held", () => "held back"),
  suite: ofHead("suite", (data, value) => `in the ${value} suite`),
  call: ofHead("call", (data, value) => `through ${capitalized(value)}`),
  window: ofAxes("window", (data, value) => `on ${data.windows[value] ?? value} windows`),
  sync: ofAxes("sync", (data, value) => `under ${value}`),
  least: { says: (data, value) => `count from ${number(Number(value))}`, keeps: (data, value) => (row) => axesAt(data, row).count >= value },
  most: { says: (data, value) => `count up to ${number(Number(value))}`, keeps: (data, value) => (row) => axesAt(data, row).count <= value },
  run: { says: (data, value) => `in ${runName(runNamed(data, value))}`, ofRun: true, keeps: (data, value) => (row, run) => run.letter === value && verdictOf(run, row) },
  passes: {
    says: (data, value) => `passing in ${runName(runNamed(data, value))}`,
    keeps: (data, value, other = runNamed(data, value)) => (row) => other && verdictOf(other, row) === "pass",
  },
  also: {
    says: (data, value) => verdictsByRun(data, value).map(([run, verdict]) => `${verdict} in ${runName(run)}`).join(", "),
    keeps: (data, value, wanted = verdictsByRun(data, value)) => (row) => wanted.every(([run, verdict]) => run && verdictOf(run, row) === verdict),
  },
  differ: { says: () => "judged differently by the runs", keeps: (data) => (row) => differs(data, row) },
  id: { says: (data, value) => value, keeps: (data, value, wanted = lowerCaseIds(data).indexOf(value.toLowerCase())) => (row) => row === wanted },
  search: {
    says: (data, value) => `with “${value}” in the id`,
    keeps: (data, value, words = value.toLowerCase().replaceAll("mpi_", "").split(/[\s*]+/)) => (row) => words.every((word) => lowerCaseIds(data)[row].includes(word)),
  },
};

const filtersGiven = (filters) => Object.entries(FILTERS).filter(([name]) => name in filters);

function rowTest(data, filters) {
  const tests = (ofRun) => filtersGiven(filters).filter(([, filter]) => !filter.ofRun !== ofRun).map(([name, filter]) => filter.keeps(data, filters[name]));
  const [ofCase, ofRun, runs] = [tests(false), tests(true), runsMeant(data, filters)];
  return (row) => ofCase.every((test) => test(row)) && runs.some((run) => ofRun.every((test) => test(row, run)));
}

const spellFilters = (data, filters) =>
  filtersGiven(filters).map(([name, filter]) => filter.says(data, filters[name], runsMeant(data, filters)[0])).join(", ");

/** A line from a log may have anything around its id. */
function filtersForSearch(data, text) {
  const words = text.split(/[\s"'`<>()[\]]+/).map((word) => word.replace(/[.,:;]+$/, ""));
  const id = words.find((word) => lowerCaseIds(data).includes(word.toLowerCase()));
  return id ? { id } : { search: words.find((word) => data.heads.some((head) => word.startsWith(`${head.suite}/`))) ?? text };
}
