// The URL's fragment holds the whole view: an anchor, then the filters, as in #cell-SUM-INT&window=create.
// With no filters it is a plain anchor, so most links also work without this script.

const controls = [...document.querySelectorAll("select[name], input[name]")];

/** A filter that this report does not offer is ignored. */
function readAddress() {
  const [anchor, ...settings] = location.hash.slice(1).split("&");
  const given = new URLSearchParams(settings.join("&"));
  const filters = {};
  for (const control of controls) {
    const value = given.get(control.name);
    const offered = control.options ? [...control.options].map((option) => option.value) : ["1"];
    if (value && offered.includes(value)) filters[control.name] = value;
  }
  return { anchor, filters };
}

function address(anchor, filters) {
  const settings = new URLSearchParams(Object.entries(filters).filter((entry) => entry[1])).toString();
  return `#${anchor}${settings && "&"}${settings}`;
}

/** Links that set filters of their own are left as they are. */
const plainLinks = [...document.querySelectorAll('a[href^="#"]:not([href*="&"])')].map((link) => [link, link.hash.slice(1)]);

function showFilters(filters) {
  for (const control of controls) {
    if (control.options) control.value = filters[control.name] ?? "";
    else control.checked = control.name in filters;
  }
  for (const [link, anchor] of plainLinks) link.setAttribute("href", address(anchor, filters));
  document.body.classList.toggle("differences", "differ" in filters);
}

const spellFilters = (filters) =>
  Object.entries(filters).map(([name, value]) => (name === "differ" ? "only differences" : `${name}: ${value}`)).join(", ");
