// A case that the reader types in. Fields are made once, so that they keep their values from model to model.

const NUMBER = /^[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?$/i;
const THOUSANDS_OR_DECIMALS = /^[+-]?[1-9]\d{0,2},\d{3}$/;

function makeFields() {
  const field = ([attribute, { name, input, hint, labels, range }]) => {
    const id = `field-${attribute}`;
    const options = labels && [html("option", { value: "" }), labels.map((label, code) => html("option", { value: code }, label))];
    const control = labels
      ? html("select", { id, autocomplete: "off" }, options)
      : html("input", { id, type: input, step: "any", autocomplete: "off" });
    const label = html("label", { for: id }, breakable(name), hint && html("small", {}, ` (${hint})`));
    const trained = html("small", { class: "range" }, range && `Training: ${range.text}`);
    return html("div", {}, label, control, html("span", { class: "typed" }), trained);
  };
  fill("fields", Object.entries(CARD.fields).map(field));
}

// A comma is a decimal mark, unless it could as well part thousands. What cannot be read is NaN.
function numberOf(text, field) {
  const plain = text.replace("−", "-").replace(field.hint === "%" ? /\s*%$/ : /$/, "");
  if (!NUMBER.test(plain) || THOUSANDS_OR_DECIMALS.test(plain)) return NaN;
  const number = Number(plain.replace(",", "."));
  return field.missing.includes(number) ? null : number;
}

// A missing value is null.
function valueOf(control, field) {
  if (control.validity.badInput) return NaN;
  if (control.value.trim() === "") return null;
  if (control.type === "select-one") return Number(control.value);
  if (control.type === "text") return numberOf(control.value.trim(), field);
  return control.type === "time" ? control.valueAsNumber / 1000 : control.valueAsNumber;
}

function totalWords({ arithmetic }, totals) {
  if (arithmetic.isList) return null;
  if (HAS_CLASS_TOTALS) {
    const leaders = [...totals.keys()].sort((a, b) => totals[b] - totals[a]).slice(0, 3);
    return ` Highest totals: ${leaders.map((label) => `${CARD.classes[label]} ${whole(totals[label])}`).join(", ")}.`;
  }
  return arithmetic.scoreLine ? ` Score: ${scaled(arithmetic, totalOf(totals))}.` : ` Total: ${whole(totalOf(totals))}.`;
}

function printedLinesMet({ printed }, values) {
  const meets = (premise) => premise.every((number) => holds(CARD.tests[number], values[CARD.tests[number].attribute]));
  const timesOf = ({ premises, isUnless }) => (isUnless ? 1 - premises.filter(meets).length : premises.filter(meets).length);
  return printed.map((line) => ({ line, times: timesOf(line) })).filter(({ times }) => times);
}

function showAnswer(view, values) {
  const { model } = view;
  const { met: counting, totals, outputs } = predict(model, values);
  const met = model.printed ? printedLinesMet(model, values) : counting;
  const [main, rest] = predictionWords(view, outputs, values[CARD.exposure] ?? null);
  const item = ({ line, times }) => {
    const lead = model.arithmetic.isList ? `R${model.lines.indexOf(line) + 1}` : pointsWords(line, model, times);
    return html("li", {}, `${lead}: `, premiseWords(line, model));
  };
  const data = { "data-outputs": JSON.stringify(outputs), "data-class": CARD.classes.length > 0 && decide(view, outputs) };
  fill("prediction", html("p", { class: "answer", ...data }, breakable(main)), html("p", {}, `${rest}.`, totalWords(model, totals)));
  fill("met-count", `It meets ${counted(met.length, "line")}`);
  fill("met-lines", met.map(item));
}

function refusalOf(attribute, control, value) {
  const { name } = CARD.fields[attribute];
  if (Number(attribute) === CARD.exposure && value < 0) return `${name} is an exposure, and cannot be negative.`;
  if (!Number.isNaN(value)) return null;
  const remedy = control.type === "text" ? "Type a number such as 1234.5, with no mark between thousands." : "It is not complete.";
  return `The value of ${name} cannot be read. ${remedy}`;
}

const isOutside = ({ range, special }, value) =>
  Boolean(range) && value !== null && !special.includes(value) && (value < range.least || value > range.greatest);

function showCase(view) {
  const [values, refusals, warnings] = [{}, [], []];
  for (const [attribute, field] of Object.entries(CARD.fields)) {
    const control = byId(`field-${attribute}`);
    control.parentElement.hidden = ![...view.model.attributes, CARD.exposure].includes(Number(attribute));
    if (control.parentElement.hidden) continue;
    const value = (values[attribute] = valueOf(control, field));
    // A control prints cut off, and a time in the browser's own style, so its value prints as text.
    const typed = control.selectedOptions?.[0].text ?? control.value.replace("T", " ");
    control.nextSibling.textContent = typed || "(missing)";
    const refusal = refusalOf(attribute, control, value);
    control.setAttribute("aria-invalid", refusal !== null);
    control.parentElement.classList.toggle("outside", isOutside(field, value));
    if (refusal) refusals.push(refusal);
    else if (isOutside(field, value)) warnings.push(`${field.name} is outside what training saw, which was ${field.range.text}.`);
  }
  const asked = view.model.attributes.map((attribute) => values[attribute]);
  const empty = asked.filter((value) => value === null).length;
  const gaps = `${empty} of ${counted(asked.length, "value")} ${empty === 1 ? "is" : "are"} missing. `;
  byId("case").classList.toggle("filled", empty < asked.length);
  byId("prediction").hidden = byId("met").hidden = refusals.length > 0;
  if (!refusals.length) showAnswer(view, values);
  fill(
    "case-notes",
    [...refusals, ...warnings].map((text) => html("p", { class: "warning" }, text)),
    note(`${empty ? gaps : ""}What you type stays in this tab.`),
  );
}
