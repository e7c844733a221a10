// Draws the plots of plots.py, as SVG.

const PLOT = { width: 300, height: 280, left: 62, right: 22, top: 8, bottom: 40 };
const LETTER_WIDTH = 6.5;
const LONGEST_AXIS_TITLE = 40;

// Round ticks that reach from low to high.
function ticksOver(low, high, leastStep = 0) {
  const rough = Math.max((high - low) / 5 || Math.abs(high) / 5 || 1, leastStep);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough * (1 - 1e-9));
  const first = Math.floor(low / step + 1e-9);
  const count = Math.max(1, Math.ceil(high / step - 1e-9) - first);
  return Array.from({ length: count + 1 }, (_, index) => Number(((first + index) * step).toPrecision(10)));
}

function axis(title, values, from, to) {
  const isShare = title.endsWith("%");
  const ticks = ticksOver(Math.min(...values), Math.max(...values), Number(title === "Conditions"));
  const shown = ticks.map((tick) => (isShare ? 100 * tick : tick));
  const largest = Math.max(...shown.map(Math.abs));
  const notation = largest < 0.001 || largest >= 1e15 ? "scientific" : shown[1] - shown[0] >= 1000 ? "compact" : "standard";
  const texts = shown.map((tick) => (tick ? tick.toLocaleString("en", { notation, maximumSignificantDigits: 6 }) : "0"));
  // Along the foot, long labels take every second or third tick.
  const room = Math.abs(to - from) / (ticks.length - 1);
  const stride = from < to ? Math.ceil((LETTER_WIDTH * (1 + Math.max(...texts.map(({ length }) => length)))) / room) : 1;
  const text = (index) => (index % stride ? "" : texts[index].replace("E", "e"));
  const place = (value) => from + ((to - from) * (value - ticks[0])) / (ticks.at(-1) - ticks[0]);
  const short = title.length > LONGEST_AXIS_TITLE ? `${title.slice(0, LONGEST_AXIS_TITLE - 8)}…${title.slice(-7)}` : title;
  return { title: short, ticks, text, place };
}

function seriesMarks({ style, points }, pixels) {
  if (style === "dots") return points.map(pixels).map(([cx, cy]) => svg("circle", { class: style, cx, cy, r: 3 }));
  const corners = (point, index) => (index ? [[point[0], points[index - 1][1]], point] : [point]);
  const path = style.startsWith("steps") ? points.flatMap(corners) : points;
  return svg("polyline", { class: style, points: path.map(pixels).join(" ") });
}

function legend(series) {
  const swatch = (style) => svg("svg", { viewBox: "0 0 20 8", "aria-hidden": true }, svg("polyline", { class: style, points: "0,4 20,4" }));
  const named = series.filter(({ name, points }) => name && points.length);
  return named.length > 1 && html("ul", { class: "legend" }, named.map(({ style, name }) => html("li", {}, swatch(style), name)));
}

// `here` is a point that gets a large dot.
function plot(entry, here = null) {
  const points = entry?.series.flatMap((series) => series.points);
  if (!points?.length) return null;
  if (here) points.push(here);
  const [right, floor] = [PLOT.width - PLOT.right, PLOT.height - PLOT.bottom];
  const across = axis(entry.across, points.map(([x]) => x), PLOT.left, right);
  const up = axis(entry.up, points.map(([, y]) => y), floor, PLOT.top);
  const pixels = ([x, y]) => [across.place(x), up.place(y)];
  const label = (text, attributes) => svg("text", { "text-anchor": "middle", ...attributes }, text);
  const rule = (x1, y1, x2, y2) => svg("line", { class: "grid", x1, y1, x2, y2 });
  const picture = svg(
    "svg",
    { viewBox: `0 0 ${PLOT.width} ${PLOT.height}`, role: "img", "aria-label": `${entry.title}. ${entry.caption}` },
    across.ticks.map((tick, index) => [
      rule(across.place(tick), PLOT.top, across.place(tick), floor),
      label(across.text(index), { x: across.place(tick), y: floor + 16 }),
    ]),
    up.ticks.map((tick, index) => [
      rule(PLOT.left, up.place(tick), right, up.place(tick)),
      label(up.text(index), { x: PLOT.left - 5, y: up.place(tick) + 4, "text-anchor": "end" }),
    ]),
    label(across.title, { x: (PLOT.left + right) / 2, y: PLOT.height - 5 }),
    label(up.title, { transform: `translate(10 ${(floor + PLOT.top) / 2}) rotate(-90)` }),
    entry.series.map((series) => seriesMarks(series, pixels)),
    here && svg("circle", { class: "here", cx: across.place(here[0]), cy: up.place(here[1]), r: 6 }),
  );
  return html("figure", {}, html("h3", {}, entry.title), picture, legend(entry.series), html("figcaption", {}, entry.caption));
}
