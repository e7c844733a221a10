// The figures of a view, at a glance and in full.

// [actual][predicted]. Python gave it for the model's own threshold; for a moved one it follows from the levels.
function confusionOf(view) {
  if (view.levelsCalled === null) return view.model.confusion;
  const matrix = [
    [0, 0],
    [0, 0],
  ];
  view.model.levels.forEach(({ hits, others }, index) => {
    const predicted = index < view.levelsCalled ? CARD.focus : 1 - CARD.focus;
    matrix[CARD.focus][predicted] += hits;
    matrix[1 - CARD.focus][predicted] += others;
  });
  return matrix;
}

function countsOf(view) {
  const matrix = confusionOf(view);
  const [hits, rows] = [matrix[CARD.focus][CARD.focus], sum(matrix.flat())];
  const [actual, called] = [sum(matrix[CARD.focus]), sum(matrix.map((row) => row[CARD.focus]))];
  return {
    matrix,
    hits,
    others: called - hits,
    actual,
    called,
    rows,
    right: sum(matrix.map((row, label) => row[label])),
  };
}

function thresholdWords({ model, threshold }) {
  const weighted = model.classWeights.length > 0;
  if (!threshold) return `Each case gets its likeliest class${weighted ? ", under the class weights" : ""}.`;
  const { positive, probability, aim, asked } = threshold;
  if (probability > 1) return `No case is called ${CARD.classes[positive]}.`;
  const reasons = {
    recall: `, so as to catch ${percent(asked)} of them in training`,
    precision: `, so as to be right ${percent(asked)} of the time in training`,
    cost: `, since a miss costs as much as ${counted(asked ?? 0, "false alarm")}`,
  };
  const least = `${Number((100 * probability).toPrecision(4))}\u00a0%`;
  const measure = weighted ? "weighted probability" : "risk";
  return `A case is called ${CARD.classes[positive]} when its ${measure} is at least ${least}${reasons[aim] ?? ""}.`;
}

function tile(title, figure, words, isWarning = false) {
  return html(
    "div",
    {},
    html("dt", {}, title),
    html("dd", {}, html("strong", { class: isWarning && "warning" }, figure), words),
  );
}

function showGlance({ model }, counts) {
  const { roc_area: area, moved } = model.figures;
  const pairs = `Of 100 pairs of cases, one ${CARD.positive === null ? "in a class" : FOCUS} and one not, it puts ${Math.round(100 * area)} in the right order; chance would put 50.`;
  const judged = model.lines.filter((line) => line.training.rate !== null && line.now.rate !== null);
  const flagged = judged.filter((line) => line.flagged).length;
  const caught = `It catches ${amount(counts.hits)} of ${amount(counts.actual)} ${FOCUS} cases, with ${counted(counts.others, "false alarm")}.`;
  const holding = flagged
    ? `${counted(flagged, "line")} no longer ${flagged > 1 ? "hold" : "holds"}.`
    : "No rate differs clearly from training's.";
  const unknown = "The model lacks the training counts to tell.";
  fill(
    "glance",
    tile("ROC area", decimal(area), area === null ? "It takes rows of two classes." : pairs),
    CARD.positive === null
      ? tile(
          "Right",
          percent(counts.right / counts.rows),
          `${amount(counts.right)} of ${counted(counts.rows, "checked row")} get their class.`,
        )
      : tile("Caught", percent(ratio(counts.hits, counts.actual)), caught),
    judged.length
      ? tile("Lines that hold", `${judged.length - flagged} of ${judged.length}`, holding, flagged > 0)
      : tile("Lines that hold", "–", unknown),
    moved === null
      ? tile("Shift since training", "–", unknown)
      : tile(
          "Shift since training",
          model.shift,
          `${percent(moved)} of the cases would need another ${model.arithmetic.isList ? "line" : "score"} to match training's mix.`,
          model.shift !== "little",
        ),
  );
}

function confusionTable(matrix) {
  const order = CARD.classes.map((_, label) => label);
  if (IS_TWO_CLASSES) order.sort((a, b) => (b === CARD.focus) - (a === CARD.focus));
  const meanings = [
    ["rightly passed", "false alarms"],
    ["missed", "caught"],
  ];
  const cell = (actual, predicted) =>
    html(
      "td",
      { class: actual === predicted && "right" },
      amount(matrix[actual][predicted]),
      IS_TWO_CLASSES && html("small", {}, meanings[Number(actual === CARD.focus)][Number(predicted === CARD.focus)]),
    );
  const row = (actual) =>
    html(
      "tr",
      {},
      html("th", { scope: "row" }, CARD.classes[actual]),
      order.map((predicted) => cell(actual, predicted)),
    );
  return html(
    "table",
    {},
    headings("In truth", ...order.map((label) => `Called ${CARD.classes[label]}`)),
    html("tbody", {}, order.map(row)),
  );
}

function figureRows({ figures }, counts) {
  const isMean = CARD.positive === null;
  const interval =
    figures.roc_area_low === null
      ? ""
      : `95\u00a0% interval ${decimal(figures.roc_area_low)} to ${decimal(figures.roc_area_high)}`;
  const mean = "mean over the classes";
  return [
    [
      "Recall",
      isMean ? mean : `${FOCUS} cases that are caught`,
      percent(isMean ? figures.recall : ratio(counts.hits, counts.actual), 1),
    ],
    [
      "Precision",
      isMean ? mean : "alarms that are right",
      percent(isMean ? figures.precision : ratio(counts.hits, counts.called), 1),
    ],
    ["Correct", "of all the rows", percent(counts.right / counts.rows, 1)],
    ["ROC area", interval || "chance is 0.5", decimal(figures.roc_area)],
    ["PRC area", isMean ? mean : `chance is ${decimal(counts.actual / counts.rows)}`, decimal(figures.prc_area)],
    ["Log-loss", "lower is better", decimal(figures.log_loss)],
    ["Brier score", "lower is better", decimal(figures.brier)],
    [
      "Shift (PSI)",
      figures.shift === null ? "unknown" : `chance is about ${decimal(figures.shift_by_chance)}`,
      decimal(figures.shift),
    ],
  ].map(([name, meaning, value]) =>
    html("tr", {}, html("th", { scope: "row" }, name, html("small", {}, ` ${meaning}`)), html("td", {}, value)),
  );
}

function showDecisions(view) {
  const counts = countsOf(view);
  const sums = runningSums(view.model.levels);
  const hasCurves = sums.at(-1).hits > 0 && sums.at(-1).others > 0;
  showGlance(view, counts);
  fill(
    "threshold-text",
    thresholdWords(view),
    !IS_TWO_CLASSES && ` The plots are of ${FOCUS} against the other classes.`,
  );
  fill("confusion", confusionTable(counts.matrix));
  fill("figures", html("tbody", {}, figureRows(view.model, counts)));
  fill("plots", hasCurves && [rocPlot(sums, counts), precisionPlot(sums, counts)], calibrationPlot(view.model));
}
