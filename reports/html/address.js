// The URL's fragment holds the whole view: an anchor, then the filters, as in #cell-SUM-INT&window=create.
// With no filters it is a plain anchor, so most links also work without this script.

const CASES = "cases"; // the anchor of a list of cases, whose filters are its own and leave the grid alone
const controls = [...document.querySelectorAll("main :is(select, input)[name]")];

/** `missing` has a sentence for each part of the address that this report lacks. Such a filter is left out of `filters`. */
function readAddress(data) {
  const [anchor, ...settings] = location.hash.slice(1).split("&");
  const [filters, missing] = [{}, []];
  if (anchor && anchor !== CASES && !data.cells.has(anchor) && !document.getElementById(anchor)) {
    const [, kind = "section", name = anchor] = anchor.match(/^(finding|clause|cell|program|entry|run)-(.*)/) ?? [];
    missing.push(`This report has no ${kind} “${name}”.`);
  }
  for (const [name, value] of new URLSearchParams(settings.join("&"))) {
    if (value) filters[name] = value;
  }
  for (const [name, value] of Object.entries(filters)) {
    const isKnown = Object.hasOwn(FILTERS, name);
    if (isKnown && FILTERS[name].says(data, value, runsMeant(data, filters)[0])) continue;
    missing.push(isKnown ? `This report has no ${FILTERS[name].noun ?? name} “${value}”.` : `This report has no filter “${name}”.`);
    delete filters[name];
  }
  return { anchor, filters, missing };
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
    const value = filters[control.name] ?? "";
    if (!control.options) control.checked = Boolean(value);
    else if ([...control.options].some((option) => option.value === value)) control.value = value;
    else control.add(new Option(value, value, false, true)); // no case has this value, so the page did not offer it
  }
  for (const [link, anchor] of plainLinks) link.setAttribute("href", address(anchor, filters));
  document.body.classList.toggle("differences", "differ" in filters);
}
