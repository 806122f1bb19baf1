// The head of a target's view: the shown model's scores, and in words how far to trust it.

/** From this TM-score on, two RNAs have the same fold. */
const SAME_FOLD = 0.45;
/** Below about this many nucleotides, even a right model has a low TM-score. */
const SHORT_RNA = 40;
const VERDICTS = {
  fold: "The overall fold is probably right.",
  helices: "Trust the base pairs, but not how the helices are arranged in space.",
  guess: "This model is a guess: do not rely on its base pairs or its shape.",
};

/** The summary's row is of model 1, so the other models have only their own scores. */
function scoresOf(target, view, model) {
  const { length, plddt, scores } = model, own = { plddt: mean(plddt), ...scores };
  const row = view.records[view.models.indexOf(model)];
  const known = { length, confidence: Number(row.confidence), ...own };
  return model === view.models[0] ? { ...known, ...target } : { verdict: row.verdict, ...known };
}

function drawScores(name, scores) {
  const label = (column) => column === "confidence" ? `Confidence of ${name}` : heading(column);
  byId("scores").replaceChildren(...Object.entries(scores).filter(([, value]) => Number.isFinite(value))
    .map(([column, value]) => figure(label(column), cellText(column, value))));
}

function drawTrust(name, { confidence, verdict, length }) {
  const sentence = VERDICTS[verdict] ?? (name !== "model 1" ? `This is ${name}, an alternative to model 1.`
    : confidence >= SAME_FOLD ? VERDICTS.fold : "The overall fold is uncertain.");
  const number = cellText("confidence", confidence);
  const scale = `Its confidence of ${number} is the TM-score that we expect against the true structure: `
    + `1 is a perfect match, and ${SAME_FOLD} or more means the same fold.`;
  const short = length < SHORT_RNA ? " An RNA this short scores low even when its model is right." : "";
  const at = (value) => ({ style: `left:${100 * value}%` });
  byId("trust").dataset.verdict = verdict ?? "";
  byId("trust").replaceChildren(
    html("p", {}, html("strong", {}, sentence), scale, short),
    html("div", { class: "scale", style: `--fold:${100 * SAME_FOLD}%`, "aria-hidden": true },
      html("b", at(confidence), number), html("span", at(0), "0"),
      html("span", at(SAME_FOLD), `${SAME_FOLD}: same fold`), html("span", at(1), "1")));
}
