// The map: the model's C1' distances above the diagonal, and the user's choice below it.

const FAR = 40;
const DISTANCE_COLOURS = [0x12235e, 0x2166ac, 0x4eb3d3, 0xccebc5, 0xf8faf6];
const CONTACT_COLOURS = [0xf8faf6, 0xfdbb84, 0xe34a33, 0x7f0000];
const MISSING_COLOUR = 0xdcdfe4;
/** The canvas has at least this many pixels a side, so that a short RNA's cells stay sharp. */
const MAP_PIXELS = 600;

/** One half of the map: a value for i < j, NaN if it has none, and how to show it. */
function distanceHalf(molecule, length) {
  const points = molecule.trace("C1'", length);
  return {
    name: molecule.name.toLowerCase(),
    value(i, j) {
      const a = points[i], b = points[j];
      return a && b ? Math.sqrt((a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2 + (a[2] - b[2]) ** 2) : NaN;
    },
    stops: DISTANCE_COLOURS, top: FAR,
    text: (value) => `${value.toFixed(1)} Å`,
    legend: () => [key(DISTANCE_COLOURS[1], `${FAR / 4} Å`), key(DISTANCE_COLOURS[3], `${0.75 * FAR} Å`)],
  };
}

function contactHalf({ steps, percent }, length) {
  const chances = new Uint8Array(length * length);
  let cell = 0;
  steps.forEach((step, k) => { chances[cell += step] = percent[k]; });
  return {
    name: "predicted contacts",
    value: (i, j) => chances[i * length + j],
    stops: CONTACT_COLOURS, top: 100,
    text: (value) => `${value}%`,
    legend: () => [key(CONTACT_COLOURS[2], "likely contact")],
  };
}

/** What can stand below the diagonal, the most telling first. */
function lowerHalves(view) {
  const { length } = view.models[0];
  return [
    view.native && distanceHalf(view.native, length),
    view.contacts && contactHalf(view.contacts, length),
    ...view.models.map((model) => distanceHalf(model, length)),
  ].filter(Boolean);
}

/** `onPoint` is told the two residues under the pointer, or none. */
function drawMap(model, lower, onPoint) {
  const { length } = model, upper = distanceHalf(model, length), canvas = byId("map");
  const image = new ImageData(length, length), pixels = new DataView(image.data.buffer);
  for (const [half, rowStep, columnStep] of [[lower, 1, length], [upper, length, 1]]) {
    const shades = Array.from({ length: 256 }, (_, k) => blend(half.stops, k / 255));
    for (let i = 0; i < length; i++) {
      for (let j = i; j < length; j++) {
        const shade = shades[Math.min(Math.round(255 * half.value(i, j) / half.top), 255)];
        pixels.setUint32(4 * (i * rowStep + j * columnStep), (shade ?? MISSING_COLOUR) * 256 + 255);
      }
    }
  }
  const small = html("canvas", { width: length, height: length });
  small.getContext("2d").putImageData(image, 0, 0);
  canvas.width = canvas.height = length * Math.ceil(MAP_PIXELS / length);
  const context = canvas.getContext("2d");
  context.imageSmoothingEnabled = false;
  context.drawImage(small, 0, 0, canvas.width, canvas.height);

  canvas.onpointerleave = () => {
    const more = lower.stops === upper.stops ? [] : lower.legend();
    byId("cell").replaceChildren(`Above: ${upper.name}. C1′ to C1′: `, ...upper.legend(), ...more);
    onPoint([]);
  };
  canvas.onpointermove = ({ offsetX, offsetY }) => {
    const [i, j] = [offsetX / canvas.clientWidth, offsetY / canvas.clientHeight]
      .map((share) => Math.min(Math.max(Math.floor(share * length), 0), length - 1)).sort((a, b) => a - b);
    const readings = [upper, lower].map((half) =>
      `${half.name} ${Number.isNaN(half.value(i, j)) ? "unresolved" : half.text(half.value(i, j))}`);
    byId("cell").textContent = `${model.label(i)}–${model.label(j)}: ${[...new Set(readings)].join(", ")}`;
    onPoint([i, j]);
  };
  canvas.onpointerleave();
}

