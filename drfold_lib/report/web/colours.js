// Colours, and the ways to colour a model's residues.

/** The colour at `share`, from 0 to 1, along evenly spaced stops. */
function blend(stops, share) {
  const place = clamp(share, 0, 1) * (stops.length - 1);
  const k = Math.min(Math.floor(place), stops.length - 2);
  let colour = 0;
  for (const shift of [16, 8, 0]) {
    const from = (stops[k] >> shift) & 255, to = (stops[k + 1] >> shift) & 255;
    colour |= Math.round(from + (to - from) * (place - k)) << shift;
  }
  return colour;
}

/** A band is its least value, its colour and its name. These are the structure databases' own. */
const LDDT_BANDS = [[90, 0x0053d6, "over 90"], [70, 0x65cbf3, "70–90"], [50, 0xffdb13, "50–70"],
  [-Infinity, 0xff7d45, "under 50"]];
/** The bands in which normalised SHAPE data are usually drawn. */
const REACTIVITY_BANDS = [[0.85, 0xd7191c, "over 0.85"], [0.4, 0xfdae3b, "0.4–0.85"],
  [-Infinity, 0x3c4554, "under 0.4"]];
const RAINBOW = [0x3b4cc0, 0x22a7d8, 0x4cbb6c, 0xf2d43d, 0xf08a2c, 0xd2322d];
const MODEL_COLOURS = [0x8e6bbf, 0x3aa67c, 0xd96fa5, 0xa5793f, 0x4d9db8, 0x9aa83a, 0xc45b4e];
const CHAIN_COLOURS = [0x3d7dd8, 0xf0a02c, 0xd2463c, 0x35b8c4, 0x7a55b3, 0xb5c23a];
const NATIVE_COLOUR = 0x9aa1ab, REFERENCE_COLOUR = 0x7a5c3e, MISSING_COLOUR = 0xdcdfe4;
const MARK_COLOUR = 0xe0218a, SAME_COLOUR = 0xa9c6e8, CHANGED_COLOUR = 0xd7191c;

function banded(title, bands, values) {
  const colour = (value) => value === null ? MISSING_COLOUR : bands.find(([least]) => value >= least)[1];
  return {
    colours: values.map(colour),
    legend: [`${title}: `, ...bands.map(([, shade, text]) => key(shade, text)),
      values.includes(null) ? key(MISSING_COLOUR, "no data") : ""],
  };
}

/** Each way that a view allows, by name: from a model to its residues' colours, and the legend. */
function colourings({ reactivities, reference }) {
  const ways = {
    "predicted lDDT": ({ plddt }) => banded("Local accuracy (predicted lDDT)", LDDT_BANDS, plddt),
    position: ({ plddt, length }) => ({
      colours: plddt.map((_, i) => blend(RAINBOW, i / Math.max(length - 1, 1))),
      legend: [key(RAINBOW[0], "5′ end"), key(RAINBOW.at(-1), "3′ end")],
    }),
    chain({ chains }) {
      const names = [...new Set(chains)];
      const colour = (name) => CHAIN_COLOURS[names.indexOf(name) % CHAIN_COLOURS.length];
      return { colours: chains.map(colour), legend: names.map((name) => key(colour(name), name)) };
    },
  };
  if (reactivities) ways.reactivity = () => banded("Your reactivities", REACTIVITY_BANDS, reactivities);
  if (reference) {
    ways.mutations = ({ sequence }) => ({
      colours: [...sequence].map((letter, i) =>
        letter === reference.sequence[reference.ownIndex.get(i)] ? SAME_COLOUR : CHANGED_COLOUR),
      legend: [key(SAME_COLOUR, "as in the reference"), key(CHANGED_COLOUR, "changed or inserted")],
    });
  }
  return ways;
}
