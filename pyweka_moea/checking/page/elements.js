// Building elements, and spelling numbers. Text only ever enters the page as text nodes.

const CARD = JSON.parse(document.getElementById("contents").textContent);
const IS_TWO_CLASSES = CARD.classes.length === 2;
const FOCUS = CARD.classes[CARD.focus];

function withParts(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== false) element.setAttribute(name, value);
  }
  element.append(...children.flat(Infinity).filter((child) => child !== null && child !== false));
  return element;
}

const html = (tag, attributes = {}, ...children) => withParts(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  withParts(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const byId = (id) => document.getElementById(id);

function fill(id, ...children) {
  byId(id).replaceChildren();
  withParts(byId(id), {}, children);
}

const headings = (...titles) =>
  html(
    "thead",
    {},
    html(
      "tr",
      {},
      titles.map((title) => html("th", { scope: "col" }, title)),
    ),
  );
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const ratio = (part, whole) => (whole > 0 ? part / whole : null);
const decimal = (number) => (number === null ? "–" : number.toFixed(3));
const amount = (number) => number.toLocaleString("en", { maximumFractionDigits: 1 });
const signed = (points) => (points < 0 ? "−" : "+") + Math.abs(points);
const whole = (total) => String(total).replace("-", "−");
const counted = (number, noun) => `${amount(number)} ${noun}${number === 1 ? "" : "s"}`;
const percent = (share, digits = 0) => (share === null ? "–" : `${(100 * share).toFixed(digits)}\u00a0%`);

// A risk is never shown as none or as certain unless it is.
function riskText(share) {
  if (share > 0 && share < 0.0005) return "<\u00a00.1\u00a0%";
  return share < 1 && share >= 0.9995 ? ">\u00a099.9\u00a0%" : percent(share, 1);
}
