// Base pairs as dot-bracket, and the places of residues in a diagram of loops and stems.

const BRACKETS = ["()", "[]", "{}", "<>", ..."ABCDEFGHIJKLMNOPQRSTUVWXYZ"]
  .map((marks) => marks.length > 1 ? marks : marks + marks.toLowerCase());
/** The length of a pair in the diagram, in steps along the chain. */
const PAIR_WIDTH = 1.7;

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
