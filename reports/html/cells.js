// The cell of each case: its operator and datatype, or its program.

const MOST_PROGRAMS_LISTED = 60;
const cellAnchor = (op, datatype) => `cell-${op ?? "CAS"}-${datatype}`;

/** An exploration has thousands of programs, so those in which nothing went wrong then share a cell, named null. */
function listedPrograms(data) {
  const names = data.axes.map((setting) => setting.program);
  if (Object.keys(data.programs).length <= MOST_PROGRAMS_LISTED) return names;
  const isNotable = (row) => data.runs.some((run) => !["pass", "unsupported", null].includes(verdictOf(run, row)));
  const notable = new Set(data.rows.filter(isNotable).map((row) => axesAt(data, row).program));
  return names.map((name) => (name && (notable.has(name) || data.programs[name].says) ? name : null));
}

/** Sets `data.cells`, which has every cell by its anchor, and `data.cellOf`, which has each row's. */
function assignCells(data) {
  const cells = (data.cells = new Map());
  const add = (anchor, about) => cells.get(anchor) ?? cells.set(anchor, { anchor, rows: [], ...about }).get(anchor);
  for (const { name, legal } of data.datatypes) {
    for (const [column, op] of data.operators.entries()) add(cellAnchor(op, name), { title: `${operatorName(op)} on ${name}`, legal: legal[column] });
  }
  const ofHead = data.heads.map((head) => cells.get(cellAnchor(head.op, head.datatype)));
  const ofAxes = listedPrograms(data).map((name, index) => {
    if (!data.axes[index].program) return null;
    const says = name ? (data.programs[name].says ?? "") : "Nothing went wrong in these.";
    return add(name ? `program-${name}` : "other-programs", { title: name ?? "generated programs", program: name, says, legal: true });
  });
  data.cellOf = data.rows.map((row) => ofAxes[data.axesOf[row]] ?? ofHead[data.headOf[row]]);
  data.cellOf.forEach((cell, row) => cell.rows.push(row));
}
