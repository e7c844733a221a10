// The model in plain words, with each line's record.

function premiseWords(line, model) {
  if (!line.tests.length) return !model.arithmetic.isList || model.lines.length === 1 ? "Every case" : "Any other case";
  const words = (test) => [html("b", {}, CARD.fields[test.attribute].name), ` ${test.words}`];
  return line.tests.map((test, index) => [index ? ", and " : "", words(test)]);
}

function pointsWords(line, model) {
  if (IS_TWO_CLASSES) return signed(leadOf(model.arithmetic, line.outcome));
  const gains = line.outcome.map((points, label) => points !== 0 && `${signed(points)} ${CARD.classes[label]}`);
  return gains.filter(Boolean).join(", ") || "0";
}

function outcomeCell(line, view) {
  if (!view.model.arithmetic.isList) return pointsWords(line, view.model);
  const [label, risks] = [decide(view, line.outcome), risksOf(view.model, line.outcome)];
  const detail = IS_TWO_CLASSES ? `risk\u00a0${riskText(risks[CARD.focus])}` : riskText(risks[label]);
  return [CARD.classes[label], html("small", {}, detail)];
}

function rateCell(when, { rows, rate }, line) {
  const whose =
    rows > 0 && html("span", { class: CARD.positive !== null && "implied" }, ` ${CARD.classes[line.label]}`);
  const extent = rows === null ? "unknown" : rows ? `of ${counted(rows, "row")}` : "no rows";
  return html("td", { class: "rate", "data-when": when }, percent(rate), whose, html("small", {}, extent));
}

function linesTable(view) {
  const { model } = view;
  const high = ticksOver(0, Math.max(...model.lines.flatMap(({ training, now }) => [training.high, now.high]))).at(-1);
  const rate = CARD.positive === null ? "Rate" : `Rate of\u00a0${FOCUS}`;
  const rows = model.lines.map((line, index) =>
    html(
      "tr",
      { class: line.flagged && "flagged" },
      html("td", {}, index + 1),
      html(
        "th",
        { scope: "row" },
        premiseWords(line, model),
        line.flagged && html("span", { class: "warning" }, "No longer holds"),
      ),
      html("td", { class: "outcome" }, outcomeCell(line, view)),
      rateCell("Training:", line.training, line),
      rateCell("Checked:", line.now, line),
      html("td", { class: "intervals" }, intervalsPicture(line, high)),
    ),
  );
  const outcome = model.arithmetic.isList ? "Then" : "Points";
  const head = headings(
    "#",
    "When",
    outcome,
    `${rate}, training`,
    `${rate}, checked`,
    `Intervals, 0\u00a0to\u00a0${percent(high)}`,
  );
  head.querySelectorAll("th")[1].className = "left";
  return html("table", { class: "lines" }, head, html("tbody", {}, rows));
}

function totalsStrip(view) {
  const { arithmetic } = view.model;
  const name = CARD.classes[arithmetic.towards];
  const cells = arithmetic.totals.map((total) => {
    const shares = sharesOfTotals(
      arithmetic,
      [0, 1].map((label) => (label === arithmetic.towards ? total : 0)),
    );
    const isCalled = decide(view, shares) === arithmetic.towards;
    const risk = riskText(risksOf(view.model, shares)[arithmetic.towards]);
    return { total, isCalled, element: html("li", { class: isCalled && "called" }, html("b", {}, whole(total)), risk) };
  });
  const first = cells.find((cell) => cell.isCalled);
  const verdict = first
    ? `From a total of ${whole(first.total)}, a case is called ${name}.`
    : `No total is called ${name}.`;
  return [
    html("h3", {}, `From the total to the risk of ${name}`),
    html(
      "ul",
      { class: "totals" },
      cells.map((cell) => cell.element),
    ),
    html(
      "p",
      {},
      arithmetic.hasEveryTotal ? verdict : `A selection of the totals. Underlined ones are called ${name}.`,
    ),
  ];
}

function showModel(view) {
  const { model } = view;
  byId("source").textContent = model.text;
  if (!model.arithmetic) return fill("model", html("pre", { tabindex: 0 }, model.text));
  let how = "Read from the top, and stop at the first line that fits the case.";
  if (!model.arithmetic.isList) {
    how = "Add up the points of every line that fits the case. ";
    how += IS_TWO_CLASSES ? "The total gives its risk." : "The class with the highest total wins.";
  }
  const key =
    "The marks give each rate with its 95\u00a0% interval: in training above, and on the checked rows below. " +
    "A line no longer holds when the two do not overlap.";
  fill(
    "model",
    html("p", {}, `${how} A missing value fits a line only where the line says so.`),
    linesTable(view),
    html("p", { class: "note" }, html("span", { class: "key" }, key)),
    Boolean(model.arithmetic.totals) && totalsStrip(view),
  );
}
