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

/** Each column's heading and decimals. Any other column goes by its own name. */
const COLUMNS = new Map(Object.entries({
  id: ["Target"], status: ["Status"], length: ["Length", 0], message: ["Message"],
  confidence: ["Confidence", 2], tm: ["TM-score", 3], rmsd: ["RMSD (Å)", 1], lddt: ["lDDT", 2],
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

/** The colour at `share`, from 0 to 1, along evenly spaced stops. */
function blend(stops, share) {
  const place = Math.min(Math.max(share, 0), 1) * (stops.length - 1);
  const k = Math.min(Math.floor(place), stops.length - 2);
  let colour = 0;
  for (const shift of [16, 8, 0]) {
    const from = (stops[k] >> shift) & 255, to = (stops[k + 1] >> shift) & 255;
    colour |= Math.round(from + (to - from) * (place - k)) << shift;
  }
  return colour;
}

/** The bands of predicted lDDT, in the colours that structure databases use for them. */
const BANDS = [[90, 0x0053d6, "over 90"], [70, 0x65cbf3, "70–90"], [50, 0xffdb13, "50–70"],
  [-Infinity, 0xff7d45, "under 50"]];
const RAINBOW = [0x3b4cc0, 0x22a7d8, 0x4cbb6c, 0xf2d43d, 0xf08a2c, 0xd2322d];
const MODEL_COLOURS = [0x8e6bbf, 0x3aa67c, 0xd96fa5, 0xa5793f, 0x4d9db8, 0x9aa83a, 0xc45b4e];
const CHAIN_COLOURS = [0x3d7dd8, 0xf0a02c, 0xd2463c, 0x35b8c4, 0x7a55b3, 0xb5c23a];
const NATIVE_COLOUR = 0x9aa1ab;

/** Ways to colour a model: each residue's colour, and the legend. */
const COLOURINGS = {
  confidence: (model) => ({
    colours: model.confidence.map((value) => BANDS.find(([least]) => value >= least)[1]),
    legend: ["Predicted lDDT: ", ...BANDS.map(([, colour, text]) => key(colour, text))],
  }),
  position: (model) => ({
    colours: model.confidence.map((_, i) => blend(RAINBOW, i / Math.max(model.length - 1, 1))),
    legend: [key(RAINBOW[0], "5′ end"), key(RAINBOW.at(-1), "3′ end")],
  }),
  chain: (model) => {
    const names = [...new Set(model.chains)];
    const colour = (name) => CHAIN_COLOURS[names.indexOf(name) % CHAIN_COLOURS.length];
    return { colours: model.chains.map(colour), legend: names.map((name) => key(colour(name), name)) };
  },
};

