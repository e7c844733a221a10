// Building elements and tables, and spelling numbers. Text only ever enters the page as text nodes.

const CARD = JSON.parse(document.getElementById("contents").textContent);
const IS_TWO_CLASSES = CARD.classes.length === 2;
const HAS_CLASS_TOTALS = CARD.nScores > 1;
const FOCUS = CARD.classes[CARD.focus];

function withParts(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== false) element.setAttribute(name, value);
  }
  element.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

const html = (tag, attributes = {}, ...children) => withParts(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  withParts(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const byId = (id) => document.getElementById(id);

// A page has only the sections that apply to its model and rows. What is unchanged stays, and keeps a click or the focus.
function fill(id, ...children) {
  const filled = byId(id) && withParts(byId(id).cloneNode(), {}, children);
  if (filled && !filled.isEqualNode(byId(id))) byId(id).replaceChildren(...filled.childNodes);
}

// As Python rounds: by the number's exact value, and a true half to the even digit. toFixed takes a half up.
function fixed(number, digits) {
  const style = { minimumFractionDigits: digits, maximumFractionDigits: digits, useGrouping: false };
  return new Intl.NumberFormat("en", { ...style, roundingMode: "halfEven" }).format(number.toFixed(60));
}

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const amount = (number) => String(Number(fixed(number, 2)));
const significant = (number) => (Math.abs(number) >= 1000 ? fixed(number, 0) : String(Number(number.toPrecision(4))));
const signed = (points) => (points < 0 ? "−" : "+") + Number(Math.abs(points).toFixed(6));
const whole = (total) => String(total).replace("-", "−");
const counted = (number, noun) => `${amount(number)} ${noun}${number === 1 ? "" : "s"}`;
const percent = (share) => (Number.isFinite(share) ? `${fixed(100 * share, 1)}\u00a0%` : "-");

// A risk is never shown as none or as certain unless it is.
function riskText(risk) {
  if (risk > 0 && risk < 0.0005) return "<\u00a00.1\u00a0%";
  return risk < 1 && risk >= 0.9995 ? ">\u00a099.9\u00a0%" : percent(risk);
}

// A long name may break after its underscores.
const breakable = (text) => text.split(/(?<=_)/).map((part, index) => [index > 0 && html("wbr"), part]);
const note = (text) => text && html("p", { class: "note" }, text);

// An interval, in brackets after its figure, stands small and may take a line of its own.
function figureCell(text, heading) {
  const [figure, interval] = text.replaceAll(" %", "\u00a0%").split(/ (?=\()/);
  return html("td", { "data-heading": heading }, html("span", {}, figure), interval && [" ", html("small", {}, interval)]);
}

// From a `TextTable` of tables.py.
function table(entry) {
  if (!entry) return null;
  const { title, headings, rows, flagged = [], n_words: words = 1 } = entry;
  const heading = (text, column) => html("th", { scope: "col", class: column < words && "words" }, breakable(text));
  // In a stacked table a row's name needs its heading only if it is a number, such as a total.
  const labels = (text, column) => (column ? { "data-heading": headings[column] } : { "data-name": /^[-<>\d]/.test(text) && headings[0] });
  const cell = (text, column) =>
    column < words ? html("th", { scope: "row", class: "words", ...labels(text, column) }, breakable(text)) : figureCell(text, headings[column]);
  const row = (cells, position) => html("tr", { class: flagged.includes(position) && "flagged" }, cells.map(cell));
  const body = html("table", {}, html("thead", {}, html("tr", {}, headings.map(heading))), html("tbody", {}, rows.map(row)));
  const frame = html("div", { class: "scroll", tabindex: 0, role: "group", "aria-label": title || headings[0] }, body);
  return html("div", { class: "table" }, title && html("h3", {}, title), frame, entry.note?.split("\n").map(note));
}

const LEAST_PIXELS_A_LETTER = 4.25; // of a name or a heading, which may take two or three lines

// A table that the screen would cut or squeeze gives each row a block, in which each figure has its heading.
function fitTables() {
  const frames = [...document.querySelectorAll(".scroll")];
  const isSqueezed = (cell) => cell.offsetWidth < LEAST_PIXELS_A_LETTER * Math.min(cell.textContent.length, 40);
  const scrolled = frames.map((frame) => frame.scrollTop);
  for (const frame of frames) frame.classList.remove("stacked");
  const isNarrow = matchMedia("(max-width: 44rem)").matches;
  const needs = (frame) => frame.scrollWidth > frame.clientWidth || (isNarrow && [...frame.querySelectorAll("th")].some(isSqueezed));
  for (const frame of frames.filter(needs)) frame.classList.add("stacked");
  frames.forEach((frame, position) => (frame.scrollTop = scrolled[position]));
}
