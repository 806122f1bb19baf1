// Base pairs: as dot-bracket, as a diagram of loops and stems, and as arcs against the native's.

const BRACKETS = ["()", "[]", "{}", "<>", ..."ABCDEFGHIJKLMNOPQRSTUVWXYZ"]
  .map((marks) => marks.length > 1 ? marks : marks + marks.toLowerCase());
const PAIR_COLOUR = 0x46505e, KNOT_COLOUR = 0x9b4dca, SHARED_COLOUR = 0x1f9d63, ODD_COLOUR = 0xd9534f;
/** Lengths of the diagram, in steps along the chain. */
const PAIR_WIDTH = 1.7, DOT_RADIUS = 0.44;
const LETTERED_LENGTH = 200;

/** Pairs in levels within which none cross. Longer stems choose first. */
function nestedLevels(pairs) {
  const stems = [], levels = [];
  for (const [i, j] of pairs) {
    const [lastI, lastJ] = stems.at(-1)?.at(-1) ?? [];
    if (i === lastI + 1 && j === lastJ - 1) stems.at(-1).push([i, j]);
    else stems.push([[i, j]]);
  }
  for (const stem of stems.sort((a, b) => b.length - a.length)) {
    const [i, j] = stem[0], crosses = ([k, l]) => (i < k && k < j) !== (i < l && l < j);
    const level = levels.find((others) => !others.some(crosses));
    if (level) level.push(...stem);
    else levels.push(stem);
  }
  return levels;
}

function dotBracket(length, pairs) {
  const marks = Array(length).fill(".");
  nestedLevels(pairs).slice(0, BRACKETS.length).forEach((level, k) => {
    for (const [i, j] of level) [marks[i], marks[j]] = BRACKETS[k];
  });
  return marks.join("");
}

/** The angles under which a circle's centre sees these chords, when together they close it. */
function chordAngles(chords) {
  const angles = (radius) => chords.map((chord) => 2 * Math.asin(Math.min(chord / 2 / radius, 1)));
  let low = Math.max(...chords) / 2, high = chords.reduce((a, b) => a + b);
  for (let round = 0; round < 30; round++) {
    const middle = (low + high) / 2;
    if (angles(middle).reduce((a, b) => a + b) > 2 * Math.PI) low = middle;
    else high = middle;
  }
  return angles(high);
}

/** Each loop lies on a circle, and two stacked pairs are a loop of four. Gives [x, y] a residue. */
function loopLayout(length, nested) {
  const partner = new Map(nested);
  // A made-up pair of -1 and `length` closes the outer loop.
  const points = new Map([[-1, [0, 0]], [length, [PAIR_WIDTH, 0]]]), waiting = [[-1, length]];
  while (waiting.length) {
    const [first, last] = waiting.pop(), corners = [first], chords = [];
    for (let i = first + 1; i < last; i++) {
      corners.push(i);
      chords.push(1);
      if (!partner.has(i)) continue;
      waiting.push([i, partner.get(i)]);
      corners.push(i = partner.get(i));
      chords.push(PAIR_WIDTH);
    }
    const angles = chordAngles([...chords, 1, PAIR_WIDTH]);
    let [x, y] = points.get(first), turn = angles.at(-1);
    let bearing = Math.atan2(y - points.get(last)[1], x - points.get(last)[0]);
    chords.forEach((chord, k) => {
      bearing += (turn + angles[k]) / 2;
      turn = angles[k];
      points.set(corners[k + 1], [x += chord * Math.cos(bearing), y += chord * Math.sin(bearing)]);
    });
  }
  return Array.from({ length }, (_, i) => points.get(i));
}

/** The points turned to be drawn largest in a frame of this width for its height. */
function turnedToFit(points, aspect) {
  const turns = Array.from({ length: 12 }, (_, k) => {
    const cos = Math.cos(k * Math.PI / 12), sin = Math.sin(k * Math.PI / 12);
    const turned = points.map(([x, y]) => [x * cos - y * sin, x * sin + y * cos]);
    const [, , width, height] = bounds(turned, 0);
    return { turned, size: Math.max(width / aspect, height) };
  });
  return turns.reduce((best, other) => other.size < best.size - 1e-6 ? other : best).turned;
}

function bounds(points, margin) {
  const [xs, ys] = [0, 1].map((axis) => points.map((point) => point[axis]));
  const left = Math.min(...xs) - margin, top = Math.min(...ys) - margin;
  return [left, top, Math.max(...xs) + margin - left, Math.max(...ys) + margin - top];
}

const stroke = (d, colour, width) => svg("path", {
  d, fill: "none", stroke: css(colour), "stroke-width": width, "vector-effect": "non-scaling-stroke",
});

function residueDots(model, points, colours) {
  const isDark = (colour) => 2 * (colour >> 16) + 5 * ((colour >> 8) & 255) + (colour & 255) < 960;
  const dots = points.map(([cx, cy], i) =>
    svg("circle", { cx, cy, r: DOT_RADIUS, fill: css(colours[i]), "data-residue": i }));
  const letters = model.length > LETTERED_LENGTH ? [] : points.map(([x, y], i) =>
    svg("text", { x, y, "font-size": 0.62, fill: isDark(colours[i]) ? "#fff" : "#111" }, model.sequence[i]));
  return [...dots, ...letters];
}

/** Every tenth residue's number, on the side away from its partner or its loop. */
function numbered(model, points, partner) {
  return points.flatMap((point, i) => {
    if (i % 10 !== 9 || !points[i + 1] || model.length > LETTERED_LENGTH) return [];
    const inner = partner.has(i) ? points[partner.get(i)]
      : point.map((_, axis) => (points[i - 1][axis] + points[i + 1][axis]) / 2);
    const reach = 1.2 / (Math.hypot(point[0] - inner[0], point[1] - inner[1]) || 1);
    const [x, y] = point.map((value, axis) => value + reach * (value - inner[axis]));
    return svg("text", { x, y, "font-size": 0.6, fill: css(PAIR_COLOUR) }, String(i + 1));
  });
}

function diagram(model, colours, aspect) {
  const [nested = [], ...others] = nestedLevels(model.pairs()), knots = others.flat();
  const points = turnedToFit(loopLayout(model.length, nested), aspect);
  const lines = (pairs) => pairs.map(([i, j]) => `M${points[i]}L${points[j]}`).join("");
  const starts = (i) => model.chains[i] !== model.chains[i - 1];
  const ends = points.flatMap((point, i) => {
    if (!starts(i) || !points[i + 1]) return [];
    const [x, y] = point.map((value, axis) => 2 * value - points[i + 1][axis]);
    return svg("text", { x, y, "font-size": 0.75, fill: css(PAIR_COLOUR) }, "5′");
  });
  const numbers = numbered(model, points, new Map(nested.flatMap(([i, j]) => [[i, j], [j, i]])));
  return {
    box: bounds(points, 1.6),
    shapes: [
      stroke(points.map((point, i) => `${starts(i) ? "M" : "L"}${point}`).join(""), 0xb9c0ca, 1),
      stroke(lines(nested), PAIR_COLOUR, 1.4), stroke(lines(knots), KNOT_COLOUR, 1),
      ...residueDots(model, points, colours), ...ends, ...numbers,
    ],
    legend: [key(PAIR_COLOUR, `${nested.length} nested pairs`),
      knots.length ? key(KNOT_COLOUR, `${knots.length} across them`) : ""],
  };
}

function arcs(model, colours, native) {
  const ours = model.pairs(), theirs = native?.pairs() ?? [];
  const known = new Set(theirs.map(String)), shared = new Set(ours.map(String).filter((pair) => known.has(pair)));
  const flatness = 0.6, reach = (pairs) => Math.max(0, ...pairs.map(([i, j]) => flatness * (j - i) / 2));
  const draw = (pairs, up, colour) => stroke(pairs.map(([i, j]) =>
    `M${i},0A${(j - i) / 2},${flatness * (j - i) / 2} 0 0 ${up} ${j},0`).join(""), colour, 1.2);
  const side = (pairs, up) => [true, false].map((both) => draw(
    pairs.filter((pair) => shared.has(String(pair)) === both), up,
    !native ? PAIR_COLOUR : both ? SHARED_COLOUR : ODD_COLOUR));
  return {
    box: bounds([[0, -reach(ours)], [model.length - 1, reach(theirs)]], 1),
    shapes: [...side(ours, 1), ...side(theirs, 0), ...residueDots(model, colours.map((_, i) => [i, 0]), colours)],
    legend: native
      ? ["Model above, native below: ", key(SHARED_COLOUR, `${shared.size} pairs in both`),
        key(ODD_COLOUR, `${ours.length + theirs.length - 2 * shared.size} in one`)]
      : [key(PAIR_COLOUR, `${ours.length} pairs`)],
  };
}

function drawSecondary(model, colours, native) {
  const frame = byId("secondary"), { width, height } = frame.getBoundingClientRect();
  const { box, shapes, legend } = byId("layout").value === "arcs"
    ? arcs(model, colours, native) : diagram(model, colours, width / height);
  frame.setAttribute("viewBox", box.join(" "));
  frame.replaceChildren(...shapes);
  byId("pairs").replaceChildren(...legend);
}

