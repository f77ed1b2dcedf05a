// A program as a column of steps for each rank, with the steps that went wrong marked. See html_pictures.py.

const LAST_CHECK = -1;

function stepEntry(text, context, marks) {
  const seen = marks.map(([, , words]) => words).filter(Boolean);
  const kind = seen.length ? "wrong" : marks.length ? "involved" : "";
  const notes = (seen.length ? seen : marks.length ? ["may update that element"] : []).map((words) => element("span", { class: "note" }, words));
  return element("li", { class: kind }, seen.length > 0 && mark("fail"), text, context && element("span", { class: "quiet" }, ` (${context})`), notes);
}

/** `text` is a case's id without its suite, as in empty-locks/window=create. For a matrix case there is no picture. */
function pictureOf(data, text, outcome) {
  const [name, settings = ""] = text.split("/");
  const program = data.programs[name];
  if (!program?.steps) return null;
  const variation = Object.fromEntries(new URLSearchParams(settings.replaceAll(",", "&")));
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

function drawFindingPictures(data) {
  for (const place of document.querySelectorAll("[data-picture]")) {
    place.append(pictureOf(data, ...findingNamed(data, place.dataset.picture).picture) ?? "");
  }
}
