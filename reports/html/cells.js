// The cells: one for each pair of operator and datatype, and one for each program.
// A program's cases are in its own cell, and also in those of the pairs that it uses.

const MOST_PROGRAMS_LISTED = 60;
const cellAnchor = (column, datatype) => `cell-${column}-${datatype}`;

/** By the number of its axes, each program's name. Of an exploration's thousands, the uneventful ones are named null. */
function listedPrograms(data) {
  const names = data.axes.map((setting) => setting.program);
  if (Object.keys(data.programs).length <= MOST_PROGRAMS_LISTED) return names;
  const isNotable = (row) => data.runs.some((run) => !["pass", "unsupported", null].includes(verdictOf(run, row)));
  const notable = new Set(data.rows.filter(isNotable).map((row) => axesAt(data, row).program));
  return names.map((name) => (name && (notable.has(name) || data.programs[name].says) ? name : null));
}

/** Sets `data.cells`, which has every cell by its anchor, and `data.ownCell`, which finds the one that a row is named for. */
function assignCells(data) {
  const cells = (data.cells = new Map());
  const add = (anchor, about) => cells.get(anchor) ?? cells.set(anchor, { anchor, rows: [], otherFailures: [], ...about }).get(anchor);
  for (const { name: datatype, legal } of data.datatypes) {
    for (const [index, column] of data.columns.entries()) {
      add(cellAnchor(column, datatype), { title: `${columnName(column)} on ${datatype}`, column, datatype, legal: legal[index] });
    }
  }
  const pairCell = ({ column, datatype }) => cells.get(cellAnchor(column, datatype));
  const ofHead = data.heads.map(pairCell);
  const ofProgram = listedPrograms(data).map((name, index) => {
    if (!data.axes[index].program) return null;
    const says = name ? (data.programs[name].says ?? "") : "Nothing went wrong in these.";
    const own = add(name ? `program-${name}` : "other-programs", { title: name ?? "generated programs", program: name, says, legal: true });
    return [own, ...new Set(data.axes[index].uses.map(pairCell).filter(Boolean))];
  });
  const cellsOf = (row) => ofProgram[data.axesOf[row]] ?? [ofHead[data.headOf[row]]];
  data.ownCell = (row) => cellsOf(row)[0];
  for (const row of data.rows) cellsOf(row).forEach((cell) => cell.rows.push(row));
  for (const run of data.runs) {
    for (const failure of run.otherFailures) cellsOf(failure.row).forEach((cell) => cell.otherFailures.push({ run, ...failure }));
  }
}

const otherFailureWords = ({ run, finding }) =>
  finding ? `the least case of finding ${run.letter}${finding} fails` : "a later crash or hang needs one of its cases";
