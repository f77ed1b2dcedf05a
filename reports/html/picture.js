// A program as a column of steps for each rank, with the steps that went wrong marked. See html_pictures.py.

const LAST_CHECK = -1;

function variationOf(data, row) {
  const settings = axesAt(data, row).text.split("/")[1] ?? "";
  return Object.fromEntries(new URLSearchParams(settings.replaceAll(",", "&")));
}

function stepEntry(text, context, marks) {
  const seen = marks.map(([, , words]) => words).filter(Boolean);
  const kind = seen.length ? "wrong" : marks.length ? "involved" : "";
  const notes = (seen.length ? seen : marks.length ? ["updates that element"] : []).map((words) => element("span", { class: "note" }, words));
  return element("li", { class: kind }, seen.length > 0 && mark("fail"), text, context && element("span", { class: "quiet" }, ` (${context})`), notes);
}

function pictureOf(data, row, outcome) {
  const program = data.programs[axesAt(data, row).program];
  if (!program?.steps) return null;
  const variation = variationOf(data, row);
  const filled = (text) => text.replace(/\$(call|op|datatype)\b/g, (found, key) => variation[key] ?? found);
  const marks = outcome.wrong_steps ?? [];
  const column = (rank) => {
    const at = (step) => marks.filter((entry) => entry[0] === rank && entry[1] === step);
    const steps = program.steps.map(([text, ranks, context], step) => {
      if (!ranks.includes(rank) || (text === "late" && variation.late !== String(rank))) return null;
      return stepEntry(element("code", {}, text === "late" ? "pause, to be late" : filled(text)), context, at(step));
    });
    const last = stepEntry(element("i", {}, "check the last values"), "", at(LAST_CHECK));
    return element("div", {}, element("b", {}, `Rank ${rank}`), element("ol", {}, steps, last));
  };
  const windows = program.windows.map(([name, kind, variables]) => {
    const made = data.windows[kind ?? variation.window];
    return element("p", { class: "small" }, `Window ${name}, from ${made}, holds `, element("code", {}, filled(variables.join(", "))), ". ");
  });
  const unmarked = data.failing.includes(outcome.verdict) && !marks.length && "The run does not show at which step it went wrong. ";
  return element(
    "figure",
    { class: "picture" },
    windows,
    element("div", { class: "ranks" }, Array.from({ length: program.ranks }, (_, rank) => column(rank))),
    element("figcaption", { class: "small quiet" }, unmarked, "x@1 is rank 1’s x. Each rank goes down its column at its own pace."),
  );
}

async function drawFindingPictures(data) {
  for (const place of document.querySelectorAll("[data-picture]")) {
    const row = lowerCaseIds(data).indexOf(place.dataset.picture.toLowerCase());
    if (row >= 0) place.append(pictureOf(data, row, await outcomeAt(runNamed(data, place.dataset.run), row)) ?? "");
  }
}
