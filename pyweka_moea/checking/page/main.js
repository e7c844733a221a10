// What the reader has chosen, and the controls that change it.

const choice = { model: CARD.chosen, levelsCalled: null }; // null: the model's own threshold

// How many levels of probability the model's own threshold calls positive.
function ownLevelsCalled(model) {
  const called = sum(model.confusion.map((row) => row[CARD.focus]));
  return runningSums(model.levels).filter(({ hits, others }) => hits + others <= called * (1 + 1e-9)).length;
}

function currentView() {
  const [model, levelsCalled] = [CARD.models[choice.model], choice.levelsCalled];
  if (levelsCalled === null) return { model, levelsCalled, threshold: model.threshold };
  const probability = levelsCalled ? model.levels[levelsCalled - 1].cut : Infinity;
  return { model, levelsCalled, threshold: { positive: CARD.focus, probability, aim: "probability", asked: null } };
}

function sizeWords(model) {
  if (!model.arithmetic) return "A model of Weka's";
  const kind = model.form.endsWith("s") ? `A set of ${model.form}` : `A ${model.form}`;
  return `${kind} of ${counted(model.lines.length, "line")} and ${counted(model.conditions, "condition")}`;
}

function showFront({ model: shown }) {
  const row = (model, index) =>
    html(
      "tr",
      { "aria-current": model === shown && "true" },
      html("th", { scope: "row" }, index, index === CARD.chosen && html("small", {}, "\u00a0saved")),
      [
        model.conditions,
        ...["roc_area", "prc_area", "log_loss", "brier"].map((name) => decimal(model.figures[name])),
      ].map((cell) => html("td", {}, cell)),
    );
  const head = headings("Model", "Conditions", "ROC area", "PRC area", "Log-loss", "Brier score");
  fill("front-plot", frontPlot(shown));
  fill("front-table", html("table", {}, head, html("tbody", {}, CARD.models.map(row))));
  byId("front-table").scrollTop =
    document.querySelector("[aria-current]").offsetTop - byId("front-table").clientHeight / 2;
  const words = `Model ${choice.model}: ${counted(shown.conditions, "condition")}, ROC area ${decimal(shown.figures.roc_area)}`;
  for (const text of document.querySelectorAll(".size-text")) text.textContent = words;
  for (const slider of document.querySelectorAll(".size")) {
    slider.value = choice.model;
    slider.setAttribute("aria-valuetext", words);
  }
}

// Only the saved model can be signed, since it is the one that will run.
function showVariation(view) {
  const [isOther, isMoved] = [choice.model !== CARD.chosen, choice.levelsCalled !== null];
  const isVaried = isOther || isMoved;
  const what = [isOther && `model ${choice.model}`, isMoved && "another threshold"].filter(Boolean).join(" with ");
  const quoted = `"${FOCUS.replace(/["\\$`]/g, "\\$&")}"`;
  const cut = isMoved && `--probability ${Math.min(1, view.threshold.probability)} --positive ${quoted}`;
  const command = ["pyweka-moea show MODEL.json", isOther && `--pick ${choice.model}`, cut, "-o CHOSEN.json"]
    .filter(Boolean)
    .join(" ");
  fill("variation-text", isVaried && `You are looking at ${what}, not at what was saved.`);
  fill(
    "unsigned",
    `This page shows ${what}, which is not saved. To adopt it, have this run, and a new card made: `,
    html("code", {}, command),
  );
  byId("variation").classList.toggle("shown", isVaried);
  byId("reset").hidden = byId("unsigned").hidden = !isVaried;
  byId("signatures").hidden = isVaried;
}

function show() {
  const view = currentView();
  fill("lede", `${sizeWords(view.model)}, checked on ${counted(view.model.figures.rows, "row")}.`);
  showModel(view);
  showDecisions(view);
  showVariation(view);
  if (byId("case")) showCase(view);
  if (byId("front")) showFront(view);
  if (IS_TWO_CLASSES) {
    byId("threshold").max = view.model.levels.length;
    byId("threshold").value = view.model.levels.length - (view.levelsCalled ?? ownLevelsCalled(view.model));
    byId("threshold").setAttribute("aria-valuetext", thresholdWords(view));
  }
}

// The sections above a control change their height, and it must not slide from under the reader's finger.
function onInput(id, change) {
  byId(id)?.addEventListener("input", ({ target }) => {
    const top = target.getBoundingClientRect().top;
    change(Number(target.value));
    show();
    window.scrollBy(0, target.getBoundingClientRect().top - top);
  });
}

for (const id of ["size", "size-again"]) onInput(id, (model) => Object.assign(choice, { model, levelsCalled: null }));
onInput("threshold", (position) => {
  const model = CARD.models[choice.model];
  const called = model.levels.length - position;
  choice.levelsCalled = called === ownLevelsCalled(model) ? null : called;
});
byId("reset").addEventListener("click", () => {
  Object.assign(choice, { model: CARD.chosen, levelsCalled: null });
  show();
  (byId("threshold") ?? byId("size")).focus({ preventScroll: true });
});
if (byId("case")) {
  makeFields();
  for (const event of ["input", "focusout"]) byId("fields").addEventListener(event, () => showCase(currentView()));
}
show();
