// A case that the reader types in. Fields are made once, so that they keep their values from model to model.

const NUMBER = /^[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?$/i;
const THOUSANDS_OR_DECIMALS = /^[+-]?[1-9]\d{0,2},\d{3}$/;

function makeFields() {
  const field = ([attribute, { name, input, hint, labels }]) => {
    const id = `field-${attribute}`;
    const options = labels && [html("option", { value: "" }), labels.map((label, code) => html("option", { value: code }, label))];
    const control = labels
      ? html("select", { id, autocomplete: "off" }, options)
      : html("input", { id, type: input, step: "any", autocomplete: "off" });
    const label = html("label", { for: id }, breakable(name), hint && html("small", {}, ` (${hint})`));
    return html("div", {}, label, control, html("span", { class: "typed" }));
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
  if (CARD.classes.length > 2) {
    const leaders = [...totals.keys()].sort((a, b) => totals[b] - totals[a]).slice(0, 3);
    return ` Highest totals: ${leaders.map((label) => `${CARD.classes[label]} ${whole(totals[label])}`).join(", ")}.`;
  }
  const [total, line] = [totalOf(totals), arithmetic.scoreLine];
  return ` Total: ${whole(total)}.${line ? ` Score: ${fixed(line[0] + line[1] * total, 0)}.` : ""}`;
}

function answerParts(view, values) {
  const { model } = view;
  const { met, totals, outputs } = predict(model, values);
  const [main, rest] = predictionWords(view, outputs);
  const item = ({ line, times }) => {
    const lead = model.arithmetic.isList ? `Rule ${model.lines.indexOf(line) + 1}` : pointsWords(line, model, times);
    return html("li", {}, `${lead}: `, premiseWords(line, model));
  };
  const data = { "data-outputs": JSON.stringify(outputs), "data-class": CARD.classes.length > 0 && decide(view, outputs) };
  return [
    html("p", { class: "answer", ...data }, breakable(main)),
    html("p", {}, `${rest}.`, totalWords(model, totals)),
    html("details", { class: "met" }, html("summary", {}, `It meets ${counted(met.length, "line")}`), html("ul", {}, met.map(item))),
  ];
}

function showCase(view) {
  const values = {};
  const refusals = [];
  for (const [attribute, field] of Object.entries(CARD.fields)) {
    const control = byId(`field-${attribute}`);
    control.parentElement.hidden = !view.model.attributes.includes(Number(attribute));
    if (control.parentElement.hidden) continue;
    values[attribute] = valueOf(control, field);
    // A control prints cut off, and a time in the browser's own style, so its value prints as text.
    const typed = control.selectedOptions?.[0].text ?? control.value.replace("T", " ");
    control.nextSibling.textContent = typed || "(missing)";
    control.setAttribute("aria-invalid", Number.isNaN(values[attribute]));
    if (Number.isNaN(values[attribute])) {
      const remedy = control.type === "text" ? "Type a number such as 1234.5, with no mark between thousands." : "It is not complete.";
      refusals.push(html("p", { class: "warning" }, `The value of ${field.name} cannot be read. ${remedy}`));
    }
  }
  const asked = Object.values(values);
  const empty = asked.filter((value) => value === null).length;
  byId("case").classList.toggle("filled", empty < asked.length);
  const gaps = `${empty} of ${counted(asked.length, "value")} ${empty === 1 ? "is" : "are"} missing. `;
  const wasOpen = document.querySelector(".met")?.open;
  fill("answer", refusals.length ? refusals : [answerParts(view, values), note(`${empty ? gaps : ""}What you type stays on this page.`)]);
  document.querySelector(".met")?.toggleAttribute("open", Boolean(wasOpen));
}
