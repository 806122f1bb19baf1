// Helpers of every part. Text enters the page only as text nodes, never as markup.

const byId = (id) => document.getElementById(id);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value !== undefined) node.setAttribute(name, value);
  }
  node.append(...children.flat());
  return node;
}

const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const css = (colour) => `#${colour.toString(16).padStart(6, "0")}`;
const key = (colour, text) =>
  html("span", { class: "key" }, html("i", { style: `background:${css(colour)}` }), text);
const figure = (name, value) => html("div", {}, html("dt", {}, name), html("dd", {}, value));
const count = (number) => number.toLocaleString("en");
const mean = (values) => values.reduce((a, b) => a + b) / values.length;
const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

/** Each column's heading, decimals and meaning. Any other column goes by its own name. */
const COLUMNS = new Map(Object.entries({
  id: ["Target"], status: ["Status"], length: ["Length", 0], message: ["Message"],
  verdict: ["Verdict", 0, "trust the fold; trust the helices but not their arrangement; or a guess"],
  confidence: ["Confidence", 2, "the predicted TM-score, from 0 to 1; 0.45 or more means the right fold"],
  interface_confidence: ["Interface", 2, "confidence in how the chains meet, from 0 to 1"],
  plddt: ["Predicted lDDT", 0, "the expected local accuracy, from 0 to 100"],
  template: ["Template"], pairs: ["Base pairs"],
  reference_tm: ["TM to reference", 2, "how like its reference's model the shape is, from 0 to 1"],
  reference_pairs: ["Pairs kept", 2, "the share of its reference's base pairs that it keeps"],
  tm: ["TM-score", 3, "measured against your native"], rmsd: ["RMSD (Å)", 1], lddt: ["lDDT", 2],
  inf_all: ["INF", 2], clashscore: ["Clashscore", 1],
}));
const heading = (column) => COLUMNS.get(column)?.[0] ?? column;

function cellText(column, value) {
  if (typeof value === "number") return value.toFixed(COLUMNS.get(column)?.[1] ?? 2);
  if (typeof value === "boolean") return value ? "yes" : "no";
  return value ?? "";
}

/** Run a file of the report, and give its element. Pages on disk cannot fetch. */
function loadScript(path) {
  return new Promise((resolve, reject) => {
    const script = html("script", {
      src: path.split("/").map(encodeURIComponent).join("/"),
      load: () => resolve(script),
      error: () => reject(new Error(`${path} is missing. Keep the report's folder together.`)),
    });
    document.head.append(script);
  });
}

/** Give the user a Blob as a file. */
function download(name, blob) {
  html("a", { href: URL.createObjectURL(blob), download: name }).click();
}

/** Call `actions[key]` when that key is pressed on the element, in place of what it would do. */
function onKeys(element, actions) {
  element.onkeydown = (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(actions, event.key)) return;
    event.preventDefault();
    actions[event.key]();
  };
}

/** For `onKeys`: the arrow keys call `move(right, down)`. */
const arrowKeys = (move) => ({
  ArrowLeft: () => move(-1, 0), ArrowRight: () => move(1, 0),
  ArrowUp: () => move(0, -1), ArrowDown: () => move(0, 1),
});

/** For `onKeys`: plus and minus call `zoom(factor)`. */
const zoomKeys = (zoom, step) => ({ "+": () => zoom(step), "=": () => zoom(step), "-": () => zoom(1 / step) });

/** Give a `select` these options, and keep the user's choice if it is among them. */
function offer(select, names) {
  const chosen = select.value;
  select.replaceChildren(...names.map((name) => html("option", {}, name)));
  if (names.includes(chosen)) select.value = chosen;
}
