// The model's arithmetic, as in Python. A view is {model, threshold}; a threshold is {positive, probability} or null.

function holds(test, value) {
  if (value === null) return test.orMissing;
  if (test.codes) return test.codes.includes(value);
  return (test.low === null || value >= test.low) && (test.high === null || value < test.high);
}

const likeliest = (numbers) => numbers.indexOf(Math.max(...numbers));
const normalised = (odds) => odds.map((each) => each / sum(odds));

function sharesOfTotals({ start, sharpness }, totals) {
  const scores = totals.map((total, label) => (sharpness || 1) * (total + start[label]));
  if (!sharpness) return scores.map((_, label) => Number(label === likeliest(scores)));
  return normalised(scores.map((score) => Math.exp(score - Math.max(...scores))));
}

// Of two classes: the points that count towards one, less those for the other.
const leadOf = ({ towards }, points) => points[towards] - points[1 - towards];

function decide({ threshold }, shares) {
  if (!threshold) return likeliest(shares);
  return shares[threshold.positive] >= threshold.probability ? threshold.positive : 1 - threshold.positive;
}

// The probabilities without their class weights.
function risksOf({ classWeights }, shares) {
  return classWeights.length ? normalised(shares.map((share, label) => share / classWeights[label])) : shares;
}

function predict(view, values) {
  const { lines, arithmetic } = view.model;
  let met = lines.filter((line) => line.tests.every((test) => holds(test, values[test.attribute])));
  if (arithmetic.isList) met = met.slice(0, 1);
  const totals = CARD.classes.map((_, label) => sum(met.map((line) => line.outcome[label])));
  const shares = arithmetic.isList ? totals : sharesOfTotals(arithmetic, totals);
  return { met, totals, shares, label: decide(view, shares) };
}
