// What the reader has chosen, and the controls that change it.

const positionOf = (number) => CARD.models.findIndex((model) => model.number === number);
const HOME = positionOf(positionOf(CARD.saved) < 0 ? CARD.checked : CARD.saved);
const choice = { position: positionOf(CARD.checked), probability: null }; // null: each model's own threshold

// The step that calls the same rows as this probability. Between steps that the page has, it is the nearest one's own.
function stepAt({ cuts, bounds }, probability) {
  const exact = bounds.findIndex(([below, above]) => below < probability && probability < above);
  if (exact >= 0) return [exact, probability];
  const distances = cuts.map((cut) => (cut === null ? Infinity : Math.abs(cut - probability)));
  const nearest = distances.indexOf(Math.min(...distances));
  return [nearest, cuts[nearest]];
}

function currentView() {
  const model = CARD.models[choice.position];
  if (choice.probability === null || !model.takesThreshold) return { model, step: null, threshold: model.threshold };
  const [step, probability] = stepAt(model.steps, choice.probability);
  return { model, step, threshold: { positive: CARD.focus, probability, aim: "probability" } };
}

// The tab's history keeps the choice and the case, so that Back and Reload bring them back. Nothing is sent anywhere.
function remember() {
  const typed = [...document.querySelectorAll("#fields [id]")].map(({ id, value }) => [id, value]);
  history.replaceState({ card: CARD.identity, choice, typed }, "");
}

function recall() {
  if (history.state?.card !== CARD.identity) return;
  Object.assign(choice, history.state.choice);
  for (const [id, value] of history.state.typed) byId(id).value = value;
}

function showVerdict({ model }) {
  const { headline, flags } = model.verdict;
  byId("verdict").className = flags.length ? "flagged" : "";
  fill(
    "verdict",
    html("p", {}, html("strong", {}, headline), model.leading && ` ${model.leading}. ${model.expected}`),
    flags.length > 0 && html("ul", {}, flags.map((flag) => html("li", {}, flag))),
    model.cautions.map(note),
  );
}

function makeFrontTable() {
  fill("spending", table(CARD.spending));
  fill("front-table", table({ ...CARD.front, title: "" }));
  for (const [position, row] of [...byId("front-table").querySelectorAll("tbody tr")].entries()) {
    const { number } = CARD.models[position];
    const button = html("input", { type: "radio", name: "model", value: position, autocomplete: "off" });
    row.firstChild.replaceChildren(html("label", {}, button, ` ${number}`, number === CARD.saved && html("small", {}, " saved")));
    row.addEventListener("click", ({ target }) => target.closest("label") || button.click());
  }
}

function showFront({ model }) {
  const buttons = byId("front-table").querySelectorAll("input");
  const frame = byId("front-table").querySelector(".scroll");
  const row = buttons[choice.position].closest("tr");
  const top = row.offsetTop - frame.scrollTop;
  const isInView = top >= frame.querySelector("thead").offsetHeight && top + row.offsetHeight <= frame.clientHeight;
  if (!isInView) frame.scrollTop = row.offsetTop - (frame.clientHeight - row.offsetHeight) / 2;
  buttons[choice.position].checked = true;
  fill("front-plot", plot(CARD.frontPlot, CARD.frontPlot?.series.at(-1).points[choice.position]));
  fill("size-text", `Model ${model.number}${model.number === CARD.saved ? ", saved" : ""}`);
  byId("size").value = choice.position;
  byId("size").setAttribute("aria-valuetext", `Model ${model.number}. ${model.kind}`);
}

// Only the saved model can be signed, since it is the one that will run. Each control has a notice under it.
function showVariation({ model, step, threshold }) {
  const isSaved = model.number === CARD.saved && step === null;
  const what = `model ${model.number}${step === null ? "" : " with another threshold"}`;
  const cut = step === null ? "" : ` --probability ${threshold.probability} ${CARD.shell.positive}`;
  for (const notice of document.querySelectorAll(".notice")) {
    const [words, command, reset] = notice.children;
    notice.hidden = isSaved;
    words.textContent = `This page shows ${what}, which is not saved. To adopt it, run this and make a new card:`;
    command.textContent = `pyweka-moea show ${CARD.shell.model} --pick ${model.number}${cut} -o chosen.json`;
    reset.hidden = choice.position === HOME && step === null;
  }
  byId("signatures").hidden = !isSaved;
  const fingerprint = [html("code", {}, model.fingerprint), ", of the model's text, which changes with any rule or threshold"];
  fill("fingerprint", step === null ? fingerprint : "none, until this threshold is saved");
}

function show() {
  const view = currentView();
  const { model } = view;
  const isChecked = model.number === CARD.checked && view.step === null;
  const elsewhere = note(`This was worked out only for model ${CARD.checked} with its own threshold.`);
  const [first, ...others] = (model.figurePlots ?? []).map((each) => plot(each));
  fill("lede", `${model.kind}, checked on ${CARD.rows}.`);
  showVerdict(view);
  showModel(view);
  fill(
    "figures",
    html("div", { class: first ? "pair uneven" : "pair" }, table(model.figures), first ?? table(model.decisions)),
    html("div", { class: "plots" }, others),
    table(model.calibration),
  );
  fill("rules", table(model.rates), table(model.bins));
  fill("groups", isChecked ? CARD.groups.map(table) : elsewhere);
  fill("drift", table({ ...model.drift, title: "" }));
  fill("stability", isChecked ? html("div", { class: "pair" }, CARD.stability.map(table)) : elsewhere);
  fill("alternatives", isChecked ? CARD.alternatives.map(table) : elsewhere);
  fill("attributes", model.attributes.length);
  fill("finding", model.verdict.headline);
  showVariation(view);
  if (byId("the-decisions")) showDecisions(view);
  if (byId("case")) showCase(view);
  fitTables();
  if (byId("the-front")) showFront(view);
}

// The sections above a control change their height, and it must not slide from under the reader's finger.
function change(control, position, probability) {
  const top = control.getBoundingClientRect().top;
  Object.assign(choice, { position, probability });
  show();
  window.scrollBy(0, control.getBoundingClientRect().top - top);
}

for (const id of ["size", "front-table"]) {
  byId(id)?.addEventListener("input", ({ target }) => change(target, Number(target.value), choice.probability));
}
byId("threshold")?.addEventListener("input", ({ target }) => {
  const { cuts, own } = CARD.models[choice.position].steps;
  const step = cuts.length - 1 - Number(target.value);
  change(target, choice.position, step === own ? null : cuts[step]);
});
// The button goes, so the focus passes to the control above it.
for (const reset of document.querySelectorAll(".notice button")) {
  reset.addEventListener("click", () => {
    const place = byId(reset.dataset.control);
    change(place.closest("section"), HOME, null);
    const control = place.querySelector(":checked") ?? place;
    (control.checkVisibility() ? control : byId("model-heading")).focus();
  });
}
if (byId("case")) {
  makeFields();
  for (const event of ["input", "focusout"]) byId("fields").addEventListener(event, () => showCase(currentView()));
}
if (byId("the-front")) makeFrontTable();
recall();
show();
// Not at each step of a slider, since a browser limits how often history may change.
for (const event of ["change", "click", "keyup"]) document.addEventListener(event, remember);
document.addEventListener("input", ({ target }) => target.type === "range" || remember());
window.addEventListener("resize", fitTables);
// After Back, a browser may put old values into the controls without telling them.
window.addEventListener("pageshow", ({ persisted }) => {
  if (persisted || performance.getEntriesByType("navigation")[0]?.type !== "navigate") {
    setTimeout(recall);
    setTimeout(show);
  }
});
