// The URL's fragment holds the whole view: an anchor, then the filters, as in #cell-SUM-INT&window=create.
// With no filters it is a plain anchor, so most links also work without this script.

const CASES = "cases"; // the anchor of a list of cases, whose filters are its own and leave the grid alone
const controls = [...document.querySelectorAll("main :is(select, input)[name]")];

/** A filter that this report does not offer is ignored. */
function readAddress() {
  const [anchor, ...settings] = location.hash.slice(1).split("&");
  const offered = (name, value) => {
    const options = anchor !== CASES && controls.find((control) => control.name === name)?.options;
    return value && Object.hasOwn(FILTERS, name) && (!options || [...options].some((option) => option.value === value));
  };
  return { anchor, filters: Object.fromEntries([...new URLSearchParams(settings.join("&"))].filter((entry) => offered(...entry))) };
}

function address(anchor, filters) {
  const spell = (value) => encodeURIComponent(value).replace(/%(2F|3D|2C)/g, decodeURIComponent);
  const given = Object.entries(filters).filter(([, value]) => value || value === 0);
  return [`#${anchor}`, ...given.map(([name, value]) => `${name}=${spell(value)}`)].join("&");
}

const caseLink = (id, words = element("code", {}, id)) => element("a", { href: address(CASES, { id }) }, words);
const countLink = (times, words, filters) => element("a", { class: "count", href: address(CASES, filters) }, `${number(times)} ${words}`);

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
