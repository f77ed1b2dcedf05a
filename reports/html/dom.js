// Builds elements. Strings only ever become text nodes, so nothing in a run is read as markup.

const CONTROL = /[\x00-\x08\x0b-\x1f\x7f-\x9f]/g;

function printable(text) {
  return String(text).replace(CONTROL, (found) => `\\x${found.charCodeAt(0).toString(16).padStart(2, "0")}`);
}

/** Children may be nested lists. Those that are false, null, undefined or "" are left out. */
function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  for (const child of children.flat(Infinity)) {
    if (child || child === 0) made.append(child instanceof Node ? child : printable(child));
  }
  return made;
}

function button(label, action) {
  const made = element("button", { type: "button" }, label);
  made.addEventListener("click", action);
  return made;
}

const number = (value) => value.toLocaleString("en");
const counted = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
const capitalized = (text) => text.charAt(0).toUpperCase() + text.slice(1);
const commaSeparated = (items) => items.map((item, index) => [index > 0 && ", ", item]);
const paragraph = (...children) => element("p", {}, children);
const field = (name, ...children) => [element("dt", {}, name), element("dd", {}, children)];
const mark = (verdict) => element("span", { class: `mark ${verdict}`, "aria-hidden": true });
const letter = (run) => run.letter && element("span", { class: "letter" }, run.letter);

/** A Map from each key to the items that have it. */
function grouped(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

/** A fold whose content is made when it is first opened. Calling its `fill` makes it at once. */
function lazyFold(attributes, summary, makeContent) {
  const fold = element("details", attributes, element("summary", {}, summary));
  let filling;
  fold.fill = () => (filling ??= Promise.resolve(makeContent()).then((content) => fold.append(content)));
  fold.addEventListener("toggle", fold.fill);
  return fold;
}

/** Puts a Copy button on a block of text, and a Save button if the block is a file. */
function withButtons(block) {
  const code = block.querySelector("code");
  const copy = button("Copy", async () => {
    getSelection().selectAllChildren(code);
    try {
      await navigator.clipboard.writeText(code.textContent);
      copy.textContent = "Copied";
    } catch {
      copy.textContent = "Selected"; // a page served over plain HTTP has no clipboard
    }
    setTimeout(() => (copy.textContent = "Copy"), 1500);
  });
  const save = () => {
    const href = URL.createObjectURL(new Blob([code.textContent], { type: "text/plain" }));
    element("a", { href, download: block.dataset.file }).click();
  };
  block.prepend(element("span", { class: "buttons" }, block.dataset.file && button("Save", save), copy));
  return block;
}

const copyable = (text) => withButtons(element("pre", { class: "copyable", tabindex: 0 }, element("code", {}, text)));
