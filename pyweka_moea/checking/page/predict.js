// The model's arithmetic, as in Python: totals, and then the family's link.
// A view is {model, threshold, step}; a threshold is {positive, probability} or null.

function holds(test, value) {
  if (value === null) return test.orMissing;
  if (test.values) return test.values.includes(value);
  if (test.excluded.includes(value)) return false;
  return (test.low === null || value >= test.low) && (test.high === null || value < test.high);
}

const likeliest = (numbers) => numbers.indexOf(Math.max(...numbers));
const scoreOf = ({ sharpness, offset }, totals) => sharpness * totals[0] + offset;
const bandOf = ({ bandStarts }, totals) => bandStarts.filter((start) => start <= totals[0]).length;
const marginsOf = (arithmetic, totals) => arithmetic.bandDetails[bandOf(arithmetic, totals)];
const clipped = (number, [least, greatest]) => Math.min(Math.max(number, least), greatest);

function normalised(odds) {
  const total = sum(odds);
  return odds.map((each) => each / total);
}

// From the totals to the outputs of `Model.distribution`.
const LINKS = {
  softmax({ start, sharpness }, totals) {
    const scores = totals.map((total, label) => (sharpness || 1) * (total + start[label]));
    const top = likeliest(scores);
    if (!sharpness) return scores.map((_, label) => Number(label === top));
    return normalised(scores.map((score) => Math.exp(score - scores[top])));
  },
  cumulative(arithmetic, totals) {
    const atMost = [0, ...arithmetic.cuts.map((cut) => 1 / (1 + Math.exp(scoreOf(arithmetic, totals) - cut))), 1];
    return atMost.slice(1).map((share, label) => share - atMost[label]);
  },
  identity(arithmetic, totals) {
    const score = scoreOf(arithmetic, totals);
    const mean = arithmetic.meanBounds.length ? clipped(score, arithmetic.meanBounds) : score;
    return [mean, ...marginsOf(arithmetic, totals).map((margin) => clipped(mean + margin, arithmetic.range))];
  },
  exp(arithmetic, totals) {
    const mean = Math.exp(scoreOf(arithmetic, totals));
    return [mean, ...marginsOf(arithmetic, totals).map((margin) => mean * (1 + margin))];
  },
  survival(arithmetic, totals) {
    const score = scoreOf(arithmetic, totals);
    const hazardOf = ([power, byBand]) => (byBand[bandOf(arithmetic, totals)] ?? byBand[0]) * Math.exp(power * score);
    return [score, ...arithmetic.hazards.map((terms) => -Math.expm1(-sum(terms.map(hazardOf))))];
  },
};

// What a line gives, for each class or output.
const outcomeOf = ({ start }, line) => start.map((_, column) => line.outcome[column] ?? 0);

// Where there is one total. Of two classes it is the points for one, less those for the other.
const totalOf = (points) => (IS_TWO_CLASSES ? points[CARD.towards] - points[1 - CARD.towards] : points[0]);

function decide({ threshold }, probabilities) {
  if (!threshold) return likeliest(probabilities);
  return probabilities[threshold.positive] >= threshold.probability ? threshold.positive : 1 - threshold.positive;
}

// The probabilities without their class weights.
function risksOf({ classWeights }, probabilities) {
  if (!classWeights.length) return probabilities;
  return normalised(probabilities.map((probability, label) => probability / classWeights[label]));
}

// `met` has the lines that count, each with how many times: a slope counts once for each step that is reached.
function predict({ lines, arithmetic }, values) {
  const meets = (premise) => premise.every((number) => holds(CARD.tests[number], values[CARD.tests[number].attribute]));
  let met = lines.map((line) => ({ line, times: line.premises.filter(meets).length })).filter(({ times }) => times);
  if (arithmetic.isList) met = met.slice(0, 1);
  const totals = arithmetic.start.map((_, column) => sum(met.map(({ line, times }) => times * (line.outcome[column] ?? 0))));
  return { met, totals, outputs: arithmetic.isList ? totals : LINKS[arithmetic.link](arithmetic, totals) };
}
