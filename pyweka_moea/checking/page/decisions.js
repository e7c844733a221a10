// The decisions of a view. Python gave the tables for the model's own threshold; for a moved one they follow from its step.

function thresholdWords({ model, threshold }) {
  const isWeighted = model.classWeights.length > 0;
  if (!threshold) return `Each case gets its likeliest class${isWeighted ? ", under the class weights" : ""}.`;
  const { positive, probability, aim, asked } = threshold;
  const reasons = {
    recall: `, so as to catch ${significant(100 * asked)}\u00a0% of them`,
    precision: `, so as to be right ${significant(100 * asked)}\u00a0% of the time`,
    cost: `, since a miss costs as much as ${counted(asked ?? 0, "false alarm")}`,
  };
  const least = `${significant(100 * probability)}\u00a0%`;
  const measure = isWeighted ? "weighted probability" : "probability";
  return `A case is called ${CARD.classes[positive]} when its ${measure} of that is at least ${least}${reasons[aim] ?? ""}.`;
}

function movedTables({ model, step }) {
  const { hits, others } = model.steps;
  const [caught, alarms] = [hits[step], others[step]];
  const [missed, passed] = [hits.at(-1) - caught, others.at(-1) - alarms];
  const rows = hits.at(-1) + others.at(-1);
  const figures = [
    ["Sensitivity (recall)", percent(caught / hits.at(-1))],
    ["Specificity", percent(passed / others.at(-1))],
    ["Positive predictive value", percent(caught / (caught + alarms))],
    ["Negative predictive value", percent(passed / (passed + missed))],
    ["Called positive", percent((caught + alarms) / rows)],
    ["Percent correct", fixed(100 * ((caught + passed) / rows), 1)],
  ];
  const counts = [
    [passed, alarms],
    [missed, caught],
  ];
  const matrixRow = ([name], actual) => [
    name,
    ...[0, 1].map((called) => amount(counts[Number(actual === CARD.focus)][Number(called === CARD.focus)])),
  ];
  const note = "Save this threshold and check again for the intervals.";
  return [
    { title: model.decisions.title, headings: ["", "These rows"], rows: figures, note },
    { ...model.confusion, rows: model.confusion.rows.map(matrixRow) },
  ];
}

// Where the threshold stands on a plot. A decision curve is of the true risks, which class weights do not tilt.
function dotOn(entry, { model, threshold }, position) {
  if ("follows" in entry) return entry.series.at(-1).points[position - entry.follows];
  const { positive, probability } = threshold ?? { positive: CARD.focus, probability: 0.5 };
  const risk = risksOf(model, [0, 1].map((label) => (label === positive ? probability : 1 - probability)))[CARD.focus];
  const { hits, others } = model.steps;
  const benefit = (hits[position] - (others[position] * risk) / (1 - risk)) / (hits.at(-1) + others.at(-1));
  return Number.isFinite(benefit) && [risk, benefit];
}

function showDecisions(view) {
  const { model, step } = view;
  const position = IS_TWO_CLASSES ? (step ?? model.steps.own) : null;
  const tables = step === null ? [model.decisions, model.confusion] : movedTables(view);
  const against = !IS_TWO_CLASSES && ` The plots are of ${FOCUS} against the other classes.`;
  fill("threshold-text", CARD.classes.length > 0 && [thresholdWords(view), against]);
  fill(
    "decisions",
    html("div", { class: IS_TWO_CLASSES && "pair" }, tables.map(table)),
    html("div", { class: "plots" }, model.decisionPlots.map((each) => plot(each, position !== null && dotOn(each, view, position)))),
    html("div", { class: "narrow" }, table(model.benefits)),
  );
  byId("threshold-control").hidden = !model.takesThreshold;
  if (!model.takesThreshold) return;
  // The slider runs from the lowest threshold to the highest, and the steps the other way.
  const { cuts, own } = model.steps;
  byId("threshold").max = cuts.length - 1 - Number(cuts[0] === null && own > 0);
  byId("threshold").value = cuts.length - 1 - position;
  byId("threshold").setAttribute("aria-valuetext", thresholdWords(view));
}
