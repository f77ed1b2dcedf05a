// What one run saw in one case.

const paragraph = (...children) => element("p", {}, children);
const field = (name, ...children) => [element("dt", {}, name), element("dd", {}, children)];

function examplesTable(examples) {
  const names = ["where", "before", "operand", "expected", "observed"].filter((name) => examples.some((row) => name in row));
  const titles = names.map((name) => element("th", { scope: "col" }, name[0].toUpperCase() + name.slice(1)));
  const rows = examples.map((row) => element("tr", {}, names.map((name) => element("td", { class: name }, row[name]))));
  const table = element("table", { class: "examples" }, element("tr", {}, titles), rows);
  return element("div", { class: "scrolls", tabindex: 0 }, table);
}

function trialsSentence({ verdict, trials }) {
  const run = counted(trials.run, "trial");
  const lead = { pass: `A fault was not seen in ${run}`, inconclusive: `No answer after ${run}` }[verdict] ?? `Seen within ${run}`;
  const parallelism = trials.parallelism ? `, with a parallelism of ${trials.parallelism}` : "";
  return `${lead}. The ${trials.contenders} contenders overlapped in ${number(trials.overlapped)}${parallelism}.`;
}

function clauseLines(data, run, row, outcome, filters) {
  const checked = data.clauseSets[data.clauseSetOf[row]];
  const leading = outcome.clause ?? checked[0];
  const link = (key) => element("a", { href: address(`clause-${key}`, filters) }, key);
  const listed = (items) => items.map((item, index) => [index > 0 && ", ", item]);
  const sections = (run.citations[leading] ?? []).map(([text, href]) => element("a", { href, rel: "noreferrer" }, text));
  const others = checked.filter((key) => key !== leading);
  const readings = [leading, ...others.filter((key) => key === "ACC-DERIVED-PAIR")].filter((key) => data.clauses[key]?.interpretation);
  return [
    leading && paragraph(link(leading), " ", data.clauses[leading]?.says),
    element("p", { class: "small" }, listed(sections)),
    readings.map((key) => element("p", { class: "notice" }, `This rests on an interpretation (${key}). ${data.clauses[key].interpretation}`)),
    others.length > 0 && element("p", { class: "small quiet" }, "Also checks ", listed(others.map(link))),
  ];
}

async function evidenceOf(data, run, row, filters) {
  const heading = run.letter && element("h3", {}, letter(run), " ", run.title);
  const outcome = await outcomeAt(run, row);
  if (!outcome) return [heading, paragraph("This run does not hold the case.")];
  const detail = String(outcome.detail ?? (outcome.verdict === "pass" && !outcome.trials ? "checked and right" : ""));
  const verbatim = (text) => element("pre", { tabindex: 0 }, text);
  const finding = findingNumber(run, row);
  const whereabouts = [outcome.placement, outcome.ranks && `ranks ${outcome.ranks.join(", ")}`, outcome.hosts?.join(", ")].filter(Boolean);
  const rerun = run.rerun.replace("CASE_ID", () => caseId(data, row));
  const fields = [
    field(
      "Verdict",
      paragraph(
        element("b", {}, outcome.verdict),
        "expected" in outcome && (outcome.expected ? " (known)" : " (new)"),
        detail && !detail.includes("\n") && `: ${detail}`,
      ),
      detail.includes("\n") && verbatim(detail),
      outcome.trials && paragraph(trialsSentence(outcome)),
      outcome.examples?.length > 0 && examplesTable(outcome.examples),
    ),
    outcome.log && field("Log", verbatim(outcome.log)),
    outcome.cause && field("Held back by", element("code", {}, outcome.cause)),
    finding > 0 && field("Finding", element("a", { href: address(run.findings[finding - 1], filters) }, `Finding ${run.letter}${finding}`)),
    outcome.reduce_local && field("Second opinion", data.opinions[outcome.reduce_local]),
    whereabouts.length > 0 && field("Placement", whereabouts.join(" · ")),
    field("Clause", clauseLines(data, run, row, outcome, filters)),
    field("Rerun", withButtons(element("pre", { class: "copyable" }, element("code", {}, rerun)))),
  ];
  return [heading, element("dl", { class: "fields" }, fields)];
}
