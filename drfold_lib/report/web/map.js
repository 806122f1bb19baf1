// The map of residue against residue: the expected error, or distances over something to compare.

const FAR = 40;
const DISTANCE_COLOURS = [0x12235e, 0x2166ac, 0x4eb3d3, 0xccebc5, 0xf8faf6];
const CONTACT_COLOURS = [0xf8faf6, 0xfdbb84, 0xe34a33, 0x7f0000];
const ERROR_COLOURS = [0x00441b, 0x238b45, 0x74c476, 0xc7e9c0, 0xf7fcf5];
/** The canvas has at least this many pixels a side, so that a short RNA's cells stay sharp. */
const MAP_PIXELS = 600;

/** A measure has a value for each row and column, NaN if it has none, and says how to show it. */
function distances(molecule, length) {
  const points = molecule.trace("C1'", length);
  return {
    name: molecule.name.toLowerCase(),
    value(i, j) {
      const a = points[i], b = points[j];
      return a && b ? Math.sqrt((a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2 + (a[2] - b[2]) ** 2) : NaN;
    },
    stops: DISTANCE_COLOURS, top: FAR,
    text: (value) => `${value.toFixed(1)} Å`,
    legend: () => points.includes(undefined) ? [key(MISSING_COLOUR, "unresolved")] : [],
  };
}

function contacts({ steps, percent }, length) {
  const chances = new Uint8Array(length * length);
  let cell = 0;
  steps.forEach((step, k) => { chances[cell += step] = percent[k]; });
  return {
    name: "predicted contacts",
    value: (i, j) => chances[Math.min(i, j) * length + Math.max(i, j)],
    stops: CONTACT_COLOURS, top: 100,
    text: (value) => `${value}%`,
    legend: () => [key(CONTACT_COLOURS[2], "likely contact")],
  };
}

/** A long RNA's errors are means over squares of `block` residues a side. */
function errors({ rows, block, unit, top }) {
  return {
    name: "expected error",
    value: (i, j) => unit * rows[Math.floor(i / block)][Math.floor(j / block)],
    stops: ERROR_COLOURS, top,
    text: (value) => `${block > 1 ? "about " : ""}${value.toFixed(1)} Å`,
  };
}

/** What the map can show, by name, the most telling first: from a model to its two halves. */
function maps(view) {
  const { length } = view.models[0], found = {};
  if (view.pae) {
    const measure = errors(view.pae);
    found["expected error (PAE)"] = () => ({
      upper: measure, lower: measure,
      legend: ["Dark squares are parts whose places relative to each other are sure: ",
        ...[1, 3].map((k) => key(ERROR_COLOURS[k], `${(k * measure.top / 4).toFixed(0)} Å`))],
    });
  }
  const others = [view.native, view.reference].filter(Boolean).map((molecule) => distances(molecule, length));
  if (view.contacts) others.push(contacts(view.contacts, length));
  for (const lower of [...others, ...view.models.map((model) => distances(model, length))]) {
    found[`distances and ${lower.name}`] = (model) => ({
      upper: distances(model, length), lower,
      legend: [`Above: ${model.name.toLowerCase()}. Below: ${lower.name}. C1′ to C1′: `,
        ...[1, 3].map((k) => key(DISTANCE_COLOURS[k], `${k * FAR / 4} Å`)), ...lower.legend()],
    });
  }
  return found;
}

class MapPanel {
  /** `onPoint` is told the two residues under the pointer or the keyboard, or none. */
  constructor(onPoint) {
    const canvas = byId("map");
    this.onPoint = onPoint;
    byId("mapped").onchange = () => this.show(this.model);
    canvas.onpointermove = canvas.onpointerdown = ({ offsetX, offsetY }) =>
      this.pointAt([offsetY, offsetX].map((offset) => Math.floor(offset / canvas.clientWidth * this.model.length)));
    canvas.onblur = () => this.leave();
    canvas.onpointerleave = ({ pointerType }) => { if (pointerType !== "touch") this.leave(); };
    onKeys(canvas, arrowKeys((right, down) => {
      const stride = Math.ceil(this.model.length / 100);
      this.pointAt([this.cursor[0] + stride * down, this.cursor[1] + stride * right]);
    }));
  }

  open(view) {
    this.maps = maps(view);
    this.cursor = [0, 0];
    offer(byId("mapped"), Object.keys(this.maps));
  }

  show(model) {
    const { upper, lower, legend } = this.maps[byId("mapped").value](model), { length } = model;
    Object.assign(this, { model, upper, lower });
    const image = new ImageData(length, length), pixels = new DataView(image.data.buffer);
    const palette = ({ stops }) => Array.from({ length: 256 }, (_, k) => blend(stops, k / 255));
    const above = palette(upper), below = palette(lower);
    for (let i = 0; i < length; i++) {
      for (let j = 0; j < length; j++) {
        const half = j < i ? lower : upper, shades = j < i ? below : above;
        const shade = shades[Math.min(Math.round(255 * half.value(i, j) / half.top), 255)];
        pixels.setUint32(4 * (i * length + j), (shade ?? MISSING_COLOUR) * 256 + 255);
      }
    }
    const small = html("canvas", { width: length, height: length }), canvas = byId("map");
    small.getContext("2d").putImageData(image, 0, 0);
    canvas.width = canvas.height = length * Math.ceil(MAP_PIXELS / length);
    const context = canvas.getContext("2d");
    context.imageSmoothingEnabled = false;
    context.drawImage(small, 0, 0, canvas.width, canvas.height);
    byId("map-legend").replaceChildren(...legend);
    this.leave();
  }

  /** The cell is a row and a column. */
  pointAt(cell) {
    const { model } = this, [i, j] = this.cursor = cell.map((k) => clamp(k, 0, model.length - 1));
    const readings = [this.upper, this.lower].map(({ name, value, text }) =>
      `${name} ${Number.isNaN(value(i, j)) ? "unresolved" : text(value(i, j))}`);
    byId("cell").textContent = `${model.label(i)}–${model.label(j)}: ${[...new Set(readings)].join(", ")}`;
    const [top, left] = this.cursor.map((k) => `${100 * (k + 0.5) / model.length}%`);
    Object.assign(byId("map-cursor").style, { top, left });
    byId("map-cursor").hidden = false;
    this.onPoint([i, j]);
  }

  leave() {
    byId("cell").textContent = "";
    byId("map-cursor").hidden = true;
    this.onPoint([]);
  }
}
