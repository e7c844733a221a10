// A case that the reader types in. Fields are made once, so that they keep their values from model to model.

function makeFields() {
  const field = ([attribute, { name, input, hint, labels }]) => {
    const id = `field-${attribute}`;
    const breakable = name.split(/(?<=_)/).map((part) => [part, html("wbr")]);
    const options = labels && [
      html("option", { value: "" }),
      labels.map((label, code) => html("option", { value: code }, label)),
    ];
    const control = labels ? html("select", { id }, options) : html("input", { id, type: input, step: "any" });
    return html("div", {}, html("label", { for: id }, breakable, hint && html("small", {}, ` (${hint})`)), control);
  };
  fill("fields", Object.entries(CARD.fields).map(field));
}

function valueOf(control) {
  if (control.value === "") return null;
  if (control.type === "select-one") return Number(control.value);
  return control.type === "time" ? control.valueAsNumber / 1000 : control.valueAsNumber;
}

function verdictParts(view, values) {
  const { model } = view;
  const { met, totals, shares, label } = predict(view, values);
  const subject = IS_TWO_CLASSES ? CARD.focus : label;
  const item = (line) =>
    html(
      "li",
      { "data-line": model.lines.indexOf(line) + 1 },
      `Line ${model.lines.indexOf(line) + 1}`,
      model.arithmetic.isList ? ": " : ` (${pointsWords(line, model)}): `,
      premiseWords(line, model),
    );
  const total = IS_TWO_CLASSES
    ? whole(leadOf(model.arithmetic, totals))
    : totals.map((points, k) => `${CARD.classes[k]} ${whole(points)}`).join(", ");
  const weighted = model.classWeights.length > 0 && ` Its weighted probability is ${riskText(shares[subject])}.`;
  return [
    html(
      "p",
      { class: "answer", "data-shares": JSON.stringify(shares), "data-class": label },
      `${IS_TWO_CLASSES ? "Risk" : "Chance"} of ${CARD.classes[subject]}: ${riskText(risksOf(model, shares)[subject])}`,
    ),
    html(
      "p",
      {},
      !model.arithmetic.isList && `Total: ${total}. `,
      "The case is called ",
      html("b", {}, CARD.classes[label]),
      ".",
      weighted,
    ),
    met.length ? html("ul", {}, met.map(item)) : html("p", {}, "It meets no line."),
  ];
}

function showCase(view) {
  const used = new Set(view.model.lines.flatMap((line) => line.tests.map((test) => String(test.attribute))));
  const controls = Object.keys(CARD.fields).map((attribute) => [attribute, byId(`field-${attribute}`)]);
  for (const [attribute, control] of controls) control.parentElement.hidden = !used.has(attribute);
  const asked = controls.filter(([attribute]) => used.has(attribute));
  const empty = asked.filter(([, control]) => control.value === "").length;
  byId("case").classList.toggle("filled", empty < asked.length);
  const unreadable = asked.find(([, control]) => control.validity.badInput);
  if (unreadable)
    return fill(
      "verdict",
      html("p", { class: "warning" }, `The value of ${CARD.fields[unreadable[0]].name} is not complete.`),
    );
  const values = Object.fromEntries(asked.map(([attribute, control]) => [attribute, valueOf(control)]));
  const gaps = `${empty} of ${counted(asked.length, "field")} ${empty === 1 ? "is" : "are"} empty, and taken as missing.`;
  fill("verdict", verdictParts(view, values), empty > 0 && html("p", { class: "note" }, gaps));
}
