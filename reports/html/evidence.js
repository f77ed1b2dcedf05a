// What one run saw in one case.

function trialsSentence({ verdict, trials }) {
  const run = counted(trials.run, "trial");
  const lead = { pass: `A fault was not seen in ${run}`, inconclusive: `No answer after ${run}` }[verdict] ?? `Seen within ${run}`;
  const overlap = trials.overlapped ? `ran at the same time in ${number(trials.overlapped)} of them` : "were never seen to run at the same time";
  return `${lead}. The ${trials.contenders} contenders ${overlap}.`;
}

function findingLine(run, finding, gridFilters) {
  const { anchor, heading } = run.findings[finding - 1];
  return [element("a", { href: address(anchor, gridFilters) }, `Finding ${run.letter}${finding}`), `: ${heading}`];
}

function clauseFields(data, run, row, outcome, gridFilters) {
  const checked = data.clauseSets[data.clauseSetOf[row]];
  const leading = outcome.clause ?? checked[0];
  const link = (key) => element("a", { href: address(`clause-${key}`, gridFilters) }, key);
  const sections = (run.citations[leading] ?? []).map(([text, href]) => element("a", { href, rel: "noreferrer" }, text));
  const others = checked.filter((key) => key !== leading);
  const readings = [leading, ...others.filter((key) => key === "ACC-DERIVED-PAIR")].filter((key) => data.clauses[key]?.interpretation);
  const isBroken = outcome.clause && data.failing.includes(outcome.verdict);
  return field(
    isBroken ? "Charged to" : "Clause",
    leading && element("p", { class: isBroken ? "broken" : "" }, link(leading), " ", data.clauses[leading]?.says),
    element("p", { class: "small" }, commaSeparated(sections)),
    readings.map((key) => element("p", { class: "notice" }, `This rests on an interpretation (${key}). ${data.clauses[key].interpretation}`)),
    others.length > 0 && element("p", { class: "small quiet" }, "It also checks ", commaSeparated(others.map(link))),
  );
}

function rerunField(data, run, row) {
  const { program } = axesAt(data, row);
  const own = program && Object.hasOwn(run.programReruns, program) && run.programReruns[program];
  if (run.explored && !own) return field("Rerun", "Its steps are in explored.yaml.gz, in the run’s folder. Copy them to a file for --cases.");
  const command = own ? own.replace(`programs/${program}`, () => caseId(data, row)) : run.rerun.replace("CASE_ID", () => caseId(data, row));
  const withheld = run.withheld.length > 0 && element("p", { class: "small" }, `Add your values of ${run.withheld.join(", ")}, which were not recorded.`);
  return field("Rerun", copyable(command), withheld);
}

function stackField({ stack, stacks }) {
  const frames = (names) => (names?.length ? element("pre", { class: "stack", tabindex: 0 }, names.join("\n")) : paragraph("No stack was got."));
  const ofRank = (names, rank) => element("div", {}, element("b", {}, `Rank ${rank}`), frames(names));
  if (stacks?.length) return field("Where each rank waits", element("div", { class: "stacks" }, stacks.map(ofRank)));
  return stack?.length > 0 && field("Stack", frames(stack));
}

async function evidenceOf(data, run, row, gridFilters) {
  const heading = run.letter && element("h3", {}, letter(run), " ", run.title);
  const outcome = await outcomeAt(run, row);
  if (!outcome) return [heading, paragraph("This run does not hold the case.")];
  const detail = String(outcome.detail ?? (outcome.verdict === "pass" && !outcome.trials ? "checked and right" : ""));
  const verbatim = (text) => element("pre", { tabindex: 0 }, text);
  const finding = gist(run, row, "finding");
  const placement = outcome.placement?.replaceAll("-", " ").replaceAll("+", " and ");
  const whereabouts = [placement, outcome.ranks && `ranks ${outcome.ranks.join(", ")}`, outcome.hosts?.join(", ")].filter(Boolean);
  const picture = pictureOf(data, axesAt(data, row).text, outcome);
  const excuse = outcome.excused_by && element("a", { href: address(`entry-${run.letter}${outcome.excused_by}`, gridFilters) }, `Line ${outcome.excused_by}`);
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
      outcome.examples?.length > 0 && exampleTables(outcome.examples),
    ),
    picture && field("Steps", picture),
    stackField(outcome),
    outcome.log && field("Log", verbatim(outcome.log)),
    outcome.cause && field("Held back by", caseLink(outcome.cause)),
    outcome.shrunk_to && field("Shrunk to", caseLink(outcome.shrunk_to)),
    finding > 0 && field("Finding", findingLine(run, finding, gridFilters)),
    excuse && field("Excused by", excuse, `: ${run.entries[outcome.excused_by] ?? ""}`),
    outcome.reduce_local && field("Second opinion", data.opinions[outcome.reduce_local]),
    whereabouts.length > 0 && field("Placement", whereabouts.join(" · ")),
    clauseFields(data, run, row, outcome, gridFilters),
    rerunField(data, run, row),
  ];
  return [heading, element("dl", { class: "fields" }, fields)];
}
