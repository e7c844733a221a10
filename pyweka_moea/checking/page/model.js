// The model in plain words.

const TOTALS_IN_A_BLOCK = 8;

function chanceWords(label, risk) {
  return `${IS_TWO_CLASSES && label === CARD.towards ? "Risk" : "Chance"} of ${CARD.classes[label]}: ${riskText(risk)}`;
}

function classWords(view, probabilities) {
  const label = decide(view, probabilities);
  const called = `Called ${CARD.classes[label]}`;
  if (!view.model.hasProbabilities) return [called, "This model gives a class, and no risk"];
  const subject = CARD.isFocusNamed ? CARD.focus : label;
  const weighted = view.model.classWeights.length ? `; weighted probability ${riskText(probabilities[subject])}` : "";
  const isOrdered = !IS_TWO_CLASSES && !HAS_CLASS_TOTALS;
  const others = probabilities.map((risk, other) => (isOrdered && other !== subject ? `; ${CARD.classes[other]}: ${riskText(risk)}` : ""));
  return [chanceWords(subject, risksOf(view.model, probabilities)[subject]), called + weighted + others.join("")];
}

const meanWords = (_, [mean, low, high]) => [
  `${CARD.target}: ${significant(mean)}`,
  `80\u00a0% lie in ${significant(low)} to ${significant(high)}`,
];

function rateWords(_, [rate], exposure) {
  const each = `for each ${CARD.span ? `unit of ${CARD.span}` : "case"}`;
  if (exposure === null) return [`Rate: ${significant(rate)}`, `${CARD.target} ${each}`];
  return [`Expected ${CARD.target}: ${significant(rate * exposure)}`, `The rate is ${significant(rate)} ${each}`];
}

const riskByTimeWords = ({ model }, [score, ...risks]) => [
  risks.map((risk, index) => `Risk by\u00a0${CARD.horizons[index]}: ${riskText(risk)}`).join("\n"),
  `Hazard ratio ${significant(Math.exp(score))}, against ${model.reference}`,
];

// The main thing that the outputs say, and then the rest.
function predictionWords(view, outputs, exposure = null) {
  if (CARD.classes.length) return classWords(view, outputs);
  if (CARD.horizons.length) return riskByTimeWords(view, outputs);
  return (outputs.length > 1 ? meanWords : rateWords)(view, outputs, exposure);
}

function premiseWords(line, { arithmetic, lines }) {
  if (line.words.length === 1) return arithmetic.isList && lines.length > 1 ? "Any other case" : "Every case";
  return line.words.map((text, index) => (index % 2 ? html("b", {}, breakable(text)) : breakable(text)));
}

function pointsWords(line, model, times = 1) {
  const points = outcomeOf(model.arithmetic, line).map((each) => each * times);
  if (!HAS_CLASS_TOTALS) return signed(totalOf(points));
  return Object.keys(line.outcome)
    .map((label) => `${signed(points[label])}\u00a0${CARD.classes[label]}`)
    .join(", ");
}

function linesTable(view) {
  const { arithmetic } = view.model;
  const lines = view.model.printed ?? view.model.lines;
  const outcome = (line) => {
    if (!arithmetic.isList) return breakable(pointsWords(line, view.model));
    const [main, rest] = predictionWords(view, outcomeOf(arithmetic, line));
    return [breakable(main), html("small", {}, breakable(rest))];
  };
  const row = (line, index) =>
    html(
      "tr",
      {},
      html("th", { scope: "row", class: "words" }, arithmetic.isList && `R${index + 1}. `, premiseWords(line, view.model)),
      html("td", {}, outcome(line)),
    );
  const points = IS_TWO_CLASSES ? `Points ${arithmetic.scoreLine ? "against" : "for"} ${CARD.classes[CARD.towards]}` : "Points";
  const head = html(
    "tr",
    {},
    html("th", { scope: "col", class: "words" }, "When"),
    html("th", { scope: "col" }, arithmetic.isList ? "Then" : breakable(points)),
  );
  const hasWords = arithmetic.isList || HAS_CLASS_TOTALS;
  const kind = !hasWords ? "lines" : CARD.horizons.length ? "lines by-horizon" : "lines wordy";
  return html("table", { class: kind }, html("thead", {}, head), html("tbody", {}, lines.map(row)));
}

// A total on a lender's scale.
const scaled = ({ scoreLine: [base, perPoint] }, total) => whole(Number((base + perPoint * total).toFixed(6)));

function cutOffWords(view) {
  const { arithmetic, totals } = view.model;
  if (!IS_TWO_CLASSES || !totals.length) return null;
  const isCalled = (total) => {
    const points = [0, 1].map((label) => (label === CARD.towards ? total : 0));
    return decide(view, LINKS.softmax(arithmetic, points)) === CARD.towards;
  };
  const [first, name, other] = [totals.find(isCalled), CARD.classes[CARD.towards], CARD.classes[1 - CARD.towards]];
  if (first === undefined || first === totals[0]) return `Every total is called ${first === undefined ? other : name}.`;
  if (arithmetic.scoreLine) return `Up to a score of ${scaled(arithmetic, first)}, a case is called ${name}, and above it ${other}.`;
  return `From a total of ${whole(first)}, a case is called ${name}, and below it ${other}.`;
}

// A narrow table stands in several blocks, side by side.
function totalsBlocks(entry) {
  if (!entry) return null;
  const nBlocks = entry.headings.length > 4 ? 1 : 1 + Number(entry.rows.length > TOTALS_IN_A_BLOCK);
  const size = Math.ceil(entry.rows.length / nBlocks);
  const block = (_, index) => table({ headings: entry.headings, rows: entry.rows.slice(index * size, (index + 1) * size) });
  return [html("h3", {}, entry.title), html("div", { class: "blocks" }, Array.from({ length: nBlocks }, block)), note(entry.note)];
}

function showModel(view) {
  const { model } = view;
  byId("source").textContent = model.text;
  if (!model.arithmetic) return fill("model", html("pre", { tabindex: 0 }, model.text));
  let how = "Read from the top, and stop at the first line that fits the case.";
  if (!model.arithmetic.isList) {
    how = `Add up the points of every line that fits the case.${HAS_CLASS_TOTALS ? " The highest total wins." : ""}`;
  }
  fill("model", html("p", {}, how, " ", html("b", { id: "cut-off" }, cutOffWords(view))), linesTable(view), note(model.notes.join(" ")));
  fill("totals", totalsBlocks(model.totalsTable));
}
