// Wrong elements, with expected above observed and the part that differs marked.

function markDifference(example) {
  const cells = [...example.querySelectorAll(":is(.expected, .observed) td")];
  const [one, other] = cells.map((cell) => cell.textContent);
  if (one?.length !== other?.length) return example;
  for (const cell of cells) {
    const characters = cell.textContent.split("").map((character, at) => (one[at] === other[at] ? character : element("mark", {}, character)));
    cell.replaceChildren(...characters);
    cell.normalize();
  }
  return example;
}

function exampleTables(examples) {
  const line = (example, name) => name in example && element("tr", { class: name }, element("th", { scope: "row" }, name), element("td", {}, example[name]));
  const table = (example) => {
    const lines = ["before", "operand", "expected", "observed"].map((name) => line(example, name));
    return markDifference(element("table", { class: "example" }, element("caption", {}, example.where), lines));
  };
  return element("div", { class: "examples" }, examples.map(table));
}
