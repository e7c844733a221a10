// Plots, as SVG.

const PLOT = { width: 300, height: 290, left: 46, right: 14, top: 8, bottom: 42 };
const CALIBRATION_GROUPS = 10;

// Round ticks that reach from low to high.
function ticksOver(low, high, leastStep = 0) {
  const rough = Math.max((high - low) / 5, leastStep, 1e-3);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough * (1 - 1e-9));
  const first = Math.floor(low / step + 1e-9);
  const count = Math.max(1, Math.ceil(high / step - 1e-9) - first);
  return Array.from({ length: count + 1 }, (_, index) => Number(((first + index) * step).toPrecision(6)));
}

const shareAxis = (title, high = 1) => ({
  title,
  ticks: ticksOver(0, high),
  text: (tick) => `${+(100 * tick).toFixed(1)}\u00a0%`,
});

// `marks` draws with the tools that it is given, in the axes' own units.
function plot(title, caption, across, up, marks) {
  const place =
    ({ ticks }, from, to) =>
    (value) =>
      from + ((to - from) * (value - ticks[0])) / (ticks.at(-1) - ticks[0]);
  const [right, floor] = [PLOT.width - PLOT.right, PLOT.height - PLOT.bottom];
  const [x, y] = [place(across, PLOT.left, right), place(up, floor, PLOT.top)];
  const line = (kind, points) =>
    svg("polyline", { class: kind, points: points.map(([a, b]) => `${x(a)},${y(b)}`).join(" ") });
  const dot = (kind, [a, b], r = 2.5) => svg("circle", { class: kind, cx: x(a), cy: y(b), r });
  const label = (text, attributes) => svg("text", { "text-anchor": "middle", ...attributes }, text);
  const picture = svg(
    "svg",
    { viewBox: `0 0 ${PLOT.width} ${PLOT.height}`, role: "img", "aria-label": `${title}. ${caption}` },
    across.ticks.map((tick) => [
      line("grid", [
        [tick, up.ticks[0]],
        [tick, up.ticks.at(-1)],
      ]),
      label(across.text(tick), { x: x(tick) - 3 * (tick === 1), y: floor + 16 }),
    ]),
    up.ticks.map((tick) => [
      line("grid", [
        [across.ticks[0], tick],
        [across.ticks.at(-1), tick],
      ]),
      label(up.text(tick), { x: PLOT.left - 4, y: y(tick) + 4, "text-anchor": "end" }),
    ]),
    label(across.title, { x: (PLOT.left + right) / 2, y: PLOT.height - 6 }),
    label(up.title, { transform: `translate(9 ${(floor + PLOT.top) / 2}) rotate(-90)` }),
    marks({ line, dot }),
  );
  return html("figure", {}, html("h3", {}, title), picture, html("figcaption", {}, caption));
}

// The rows called positive as the threshold falls, level by level.
function runningSums(levels) {
  let [hits, others] = [0, 0];
  return levels.map((level) => ({ hits: (hits += level.hits), others: (others += level.others) }));
}

function rocPlot(sums, called) {
  const point = ({ hits, others }) => [others / sums.at(-1).others, hits / sums.at(-1).hits];
  const caption =
    "The nearer the top left corner, the better. The dashed line is chance, and the dot the decisions above.";
  return plot(
    "ROC curve",
    caption,
    shareAxis("False alarms, of the other rows"),
    shareAxis("Caught (recall)"),
    ({ line, dot }) => [
      line("chance", [
        [0, 0],
        [1, 1],
      ]),
      line("now", [[0, 0], ...sums.map(point)]),
      dot("here", point(called), 6),
    ],
  );
}

function precisionPlot(sums, called) {
  const point = ({ hits, others }) => [hits / sums.at(-1).hits, hits / (hits + others)];
  const points = sums.map(point);
  const steps = points.flatMap(([recall, precision], index) => [
    [index ? points[index - 1][0] : 0, precision],
    [recall, precision],
  ]);
  const caption = "To catch more, one must accept more false alarms. The dashed line is chance.";
  return plot(
    "Precision and recall",
    caption,
    shareAxis("Caught (recall)"),
    shareAxis("Alarms that are right (precision)"),
    ({ line, dot }) => [
      line("chance", [
        [0, points.at(-1)[1]],
        [1, points.at(-1)[1]],
      ]),
      line("now", steps),
      called.hits + called.others > 0 && dot("here", point(called), 6),
    ],
  );
}

function wilson(hits, rows) {
  const z = 1.959964;
  const reach = z * Math.sqrt(Math.max(0, hits * (1 - hits / rows)) + z ** 2 / 4);
  return [-reach, reach].map((side) => (hits + z ** 2 / 2 + side) / (rows + z ** 2));
}

function calibrationGroups(model) {
  const all = sum(model.levels.map((level) => level.hits + level.others));
  const groups = new Map();
  let before = 0;
  for (const [index, { probability, hits, others }] of model.levels.entries()) {
    const rows = hits + others;
    const key =
      model.levels.length <= CALIBRATION_GROUPS ? index : Math.floor((CALIBRATION_GROUPS * (before + rows / 2)) / all);
    const shares = CARD.classes.map((_, label) => (label === CARD.focus ? probability : 1 - probability));
    const risk = IS_TWO_CLASSES ? risksOf(model, shares)[CARD.focus] : probability;
    const group = groups.get(key) ?? { rows: 0, hits: 0, expected: 0 };
    groups.set(key, { rows: group.rows + rows, hits: group.hits + hits, expected: group.expected + risk * rows });
    before += rows;
  }
  return [...groups.values()].map(({ rows, hits, expected }) => ({
    risk: expected / rows,
    rate: hits / rows,
    ends: wilson(hits, rows),
  }));
}

function calibrationPlot(model) {
  const groups = calibrationGroups(model);
  const high = Math.min(1, Math.max(...groups.flatMap(({ risk, ends }) => [risk, ends[1]])));
  const [across, up] = [shareAxis("Risk that the model gave", high), shareAxis("Rate that came about", high)];
  const caption = "Honest risks lie on the dashed line. Each dot is a group of rows, with its 95\u00a0% interval.";
  return plot("Calibration", caption, across, up, ({ line, dot }) => [
    line("chance", [
      [0, 0],
      [up.ticks.at(-1), up.ticks.at(-1)],
    ]),
    groups.map(({ risk, rate, ends }) => [
      line(
        "then",
        ends.map((end) => [risk, end]),
      ),
      dot("now", [risk, rate]),
    ]),
  ]);
}

function frontPlot(shown) {
  const point = (model) => [model.conditions, model.figures.roc_area];
  const points = CARD.models.map(point);
  if (points[0][1] === null) return null;
  const areas = points.map(([, area]) => area);
  const across = {
    title: "Conditions",
    ticks: ticksOver(0, Math.max(...points.map(([size]) => size)), 1),
    text: String,
  };
  const up = {
    title: "ROC area on the checked rows",
    ticks: ticksOver(Math.min(...areas), Math.max(...areas), 0.01),
    text: String,
  };
  return plot("What size buys", "The large dot is the model shown.", across, up, ({ line, dot }) => [
    line("now", points),
    points.map((each) => dot("now", each, 1.5)),
    dot("here", point(shown), 6),
  ]);
}

// A rule's rate and its interval on a scale from 0 to `high`: in training above, and on the checked rows below.
function intervalsPicture({ training, now }, high) {
  const x = (share) => 5 + (120 * share) / high;
  const mark = (kind, rate, y) =>
    rate.rate !== null && [
      svg("line", { class: kind, x1: x(rate.low), x2: x(rate.high), y1: y, y2: y }),
      svg("circle", { class: kind, cx: x(rate.rate), cy: y, r: 2.5 }),
    ];
  const ends = [0, high].map((end) => svg("line", { class: "grid", x1: x(end), x2: x(end), y1: 0, y2: 26 }));
  return svg(
    "svg",
    { viewBox: "0 0 130 26", "aria-hidden": true },
    ends,
    mark("then", training, 8),
    mark("now", now, 18),
  );
}
