// Reads the text of the search box. Each word must be a whole name, and the list says how each one was taken.

const JOINING_WORDS = new Set("- a and case cases counts for in of on or repro suite the through under window windows with".split(" "));
const OTHER_SPELLINGS = { crashes: "crash", hangs: "hang", fails: "failing", failed: "failing", passes: "pass", passed: "pass", program: "programs" };
const MOST_SUGGESTED = 8;

const allFindings = (data) => data.runs.flatMap((run) => run.findings.map((finding, index) => ({ run, number: index + 1, ...finding })));

/** By each name in lower case, a filter and its values. Of two meanings the earlier holds, so "int" is the datatype. */
function makeVocabulary(data) {
  const vocabulary = new Map();
  const add = (word, filter, value, kind = filter) => {
    const known = vocabulary.get(word.toLowerCase());
    if (!known) vocabulary.set(word.toLowerCase(), { filter, kind, values: [value] });
    else if (known.kind === kind && !known.values.includes(value)) known.values.push(value);
  };
  const addEach = (filter, names) => names.forEach((name) => add(name, filter, name));
  addEach("datatype", data.datatypes.map((datatype) => datatype.name));
  addEach("call", data.calls);
  addEach("op", data.columns);
  addEach("suite", Object.keys(data.suites));
  for (const [kind, name] of Object.entries(data.windows)) [kind, name].forEach((word) => add(word, "window", kind));
  addEach("sync", data.modes);
  addEach("program", Object.keys(data.programs));
  addEach("verdict", [...data.verdicts, ...Object.keys(VERDICT_WORDS)]);
  addEach("symptom", data.symptoms);
  addEach("checks", data.clauseSets.flat());
  addEach("clause", Object.keys(data.clauses));
  for (const { run, number, anchor, key } of allFindings(data)) {
    for (const word of [key, anchor, `finding=${run.letter}${number}`]) add(word, "finding", anchor);
  }
  const settings = new Set(data.axes.flatMap(settingsOf));
  for (const setting of settings) {
    const [axis, value] = setting.split(/=(.*)/);
    add(setting, "setting", setting, `axis ${axis}`);
    if (axis === "count") add(value, "setting", setting, "axis count");
    else if (!/^\d+$/.test(value)) add(value, "setting", setting, `value ${value}`);
  }
  return vocabulary;
}

const vocabularyOf = (data) => (data.vocabulary ??= makeVocabulary(data));

/** The words as the vocabulary spells them. A part of an id falls into its names. */
function namesIn(text) {
  const joined = text
    .replace(/(\d),(?=\d{3}\b)/g, "$1")
    .replace(/\bcount\s+(?=\d)/gi, "count=")
    .replace(/\bfinding\s+(?=[a-z]{0,2}\d+\b)/gi, "finding=");
  const words = joined.toLowerCase().split(/[\s/,;*"'`<>()[\]“”]+/).map((word) => word.replace(/^#|^mpi_|\.(c|md)$|[.:]+$/g, ""));
  return words.filter(Boolean).map((word) => entryOf(OTHER_SPELLINGS, word) ?? word);
}

function interpretSearch(data, text) {
  // A line from a log may have anything around its ids.
  const pieces = text.split(/[\s"'`<>()[\]]+/).map((piece) => piece.replace(/[.,:;]+$/, "")).filter(Boolean);
  const ids = pieces.filter((piece) => rowOfId(data, piece) !== undefined);
  if (ids.length) return { conditions: [["id", ids]], unused: pieces.filter((piece) => !ids.includes(piece)), unknown: [] };
  const titled = allFindings(data).filter((finding) => finding.heading.toLowerCase() === text.toLowerCase());
  if (titled.length) return { conditions: [["finding", titled.map((finding) => finding.anchor)]], unused: [], unknown: [] };

  const vocabulary = vocabularyOf(data);
  const words = [...new Set(namesIn(text))];
  const others = words.filter((word) => !vocabulary.has(word));
  const unknown = others.filter((word) => !JOINING_WORDS.has(word));
  // Names of one kind, such as two operators, are alternatives.
  const byKind = grouped(words.map((word) => vocabulary.get(word)).filter(Boolean), (meaning) => meaning.kind);
  const conditions = [...byKind.values()].map((meanings) => [meanings[0].filter, meanings.flatMap((meaning) => meaning.values)]);
  const findsNothing = unknown.length > 0 || conditions.length === 0;
  return { conditions: findsNothing ? [["id", []]] : conditions, unused: others.filter((word) => JOINING_WORDS.has(word)), unknown };
}

/** Its `conditions`, its words that are `unused`, and those that are `unknown`. Each cell asks, so the last is kept. */
function readSearch(data, text) {
  if (data.lastSearch?.text !== text) data.lastSearch = { text, ...interpretSearch(data, text) };
  return data.lastSearch;
}

/** Where a search leads: to the one case or finding that it names, or else to a list. */
function addressOfSearch(data, text, gridFilters) {
  const { conditions, unused } = readSearch(data, text);
  const [name, values] = conditions[0];
  const namesOne = conditions.length === 1 && values.length === 1;
  if (namesOne && name === "finding") return address(values[0], gridFilters);
  return address(CASES, namesOne && name === "id" && !unused.length ? { id: values[0] } : { search: text });
}

function unknownWordNote(data, text, unknown) {
  const searchFor = (replacement) => address(CASES, { search: namesIn(text).map((word) => (word === unknown ? replacement : word)).join(" ").trim() });
  const near = [...vocabularyOf(data).keys()].filter((name) => name.includes(unknown)).sort((one, other) => one.length - other.length);
  const links = near.slice(0, MOST_SUGGESTED).map((name) => element("a", { href: searchFor(name) }, name));
  if (namesIn(text).length > 1) links.push(element("a", { href: searchFor("") }, "leaving it out"));
  return element("p", { class: "notice" }, `Nothing in this report is named “${unknown}”. `, links.length > 0 && ["Try ", commaSeparated(links), "."]);
}

function searchNotes(data, text, gridFilters) {
  const { conditions, unused, unknown } = readSearch(data, text);
  if (unknown.length) return unknown.map((word) => unknownWordNote(data, text, word));
  const spell = (name, value) => {
    const words = FILTERS[name].says(data, value, data.runs[0]);
    return name === "finding" ? element("a", { href: address(value, gridFilters) }, words) : words;
  };
  const meant = conditions.filter(([name]) => name !== "id").map(([name, values]) => values.map((value, index) => [index > 0 && " or ", spell(name, value)]));
  return element(
    "p",
    { class: "quiet taken" },
    meant.length > 0 && ["Taken to mean: ", commaSeparated(meant), ". "],
    unused.length > 0 && `Not used: ${unused.map((word) => `“${word}”`).join(", ")}.`,
  );
}
