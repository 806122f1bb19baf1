// The panel of base pairs: a diagram of loops and stems, or arcs against the native's pairs.
// Lengths are in steps along the chain.

const PAIR_COLOUR = 0x46505e, KNOT_COLOUR = 0x9b4dca, SHARED_COLOUR = 0x1f9d63, ODD_COLOUR = 0xd9534f;
const CHAIN_COLOUR = 0xb9c0ca, DOT_RADIUS = 0.44;
/** In pixels: the least step at which letters can be read, the greatest step, and a number's height. */
const LETTERED_STEP = 9, WIDEST_STEP = 40, NUMBER_HEIGHT = 10;
const ZOOM_STEP = 1.6;
/** Pixels a step in a saved picture, which has every letter. */
const SAVED_STEP = 18;

const stroke = (d, colour, width) => svg("path", { d, fill: "none", stroke: css(colour), "stroke-width": width });
/** `dy` centres a line of text, also in drawing programs that know no baselines. */
const lettering = ([x, y], size, colour, text) => svg("text", { x, y, dy: 0.36 * size, "font-size": size, fill: css(colour) }, text);

/** A drawing has `points`, the `outward` direction at each, `lines` of [path, colour], and a legend. */
function diagram(model, aspect) {
  const [nested = [], ...others] = nestedLevels(model.pairs()), knots = others.flat();
  const points = turnedToFit(loopLayout(model.length, nested), aspect);
  const partner = new Map(nested.flatMap(([i, j]) => [[i, j], [j, i]]));
  const rungs = (pairs) => pairs.map(([i, j]) => `M${points[i]}L${points[j]}`).join("");
  const chain = points.map((point, i) => `${model.chains[i] === model.chains[i - 1] ? "L" : "M"}${point}`);
  function outward(i) {
    const beside = (partner.has(i) ? [points[partner.get(i)]] : [points[i - 1], points[i + 1]]).filter(Boolean);
    const away = points[i].map((value, axis) => beside.reduce((sum, other) => sum + value - other[axis], 0));
    return away.map((value) => value / (Math.hypot(...away) || 1));
  }
  return {
    points, outward, extent: points,
    lines: [[chain.join(""), CHAIN_COLOUR], [rungs(nested), PAIR_COLOUR], [rungs(knots), KNOT_COLOUR]],
    legend: [key(PAIR_COLOUR, `${nested.length} nested pairs`),
      knots.length ? key(KNOT_COLOUR, `${knots.length} across them`) : ""],
  };
}

/** The model's pairs above the chain, and those of `other`, if there is one, below it. */
function arcs(model, other) {
  const ours = model.pairs(), theirs = other?.pairs() ?? [];
  const [inOurs, inTheirs] = [ours, theirs].map((pairs) => new Set(pairs.map(String)));
  const colourOf = (pair) => !other ? PAIR_COLOUR : !pair.every((i) => other.ownIndex.has(i)) ? CHAIN_COLOUR
    : inOurs.has(String(pair)) && inTheirs.has(String(pair)) ? SHARED_COLOUR : ODD_COLOUR;
  const height = ([i, j]) => 0.3 * (j - i), reach = (pairs) => Math.max(0, ...pairs.map(height));
  const arc = (up) => (pair) =>
    [`M${pair[0]},0A${(pair[1] - pair[0]) / 2},${height(pair)} 0 0 ${up} ${pair[1]},0`, colourOf(pair)];
  const tally = (colour, text) => {
    const { size } = new Set([...ours, ...theirs].filter((pair) => colourOf(pair) === colour).map(String));
    return size ? key(colour, `${size} ${text}`) : "";
  };
  return {
    points: model.plddt.map((_, i) => [i, 0]), outward: () => [0, 1],
    extent: [[0, -reach(ours)], [model.length - 1, reach(theirs)]],
    lines: [...ours.map(arc(1)), ...theirs.map(arc(0))],
    legend: [other ? `Model above, ${other.name.toLowerCase()} below: ` : "", tally(PAIR_COLOUR, "pairs"),
      tally(SHARED_COLOUR, "pairs in both"), tally(ODD_COLOUR, "in one"), tally(CHAIN_COLOUR, "cannot be checked")],
  };
}

class SecondaryPanel {
  /** `onPoint` is told the residue under the pointer or the keyboard, in a list, or none. */
  constructor(onPoint) {
    const sheet = byId("sheet");
    byId("layout").onchange = () => this.show(this.model, this.colours, this.view, true);
    byId("zoom-in").onclick = () => this.zoomBy(ZOOM_STEP);
    byId("zoom-out").onclick = () => this.zoomBy(1 / ZOOM_STEP);
    byId("copy").onclick = () => this.copy();
    sheet.onpointerover = ({ target: { dataset: { residue } } }) => onPoint(residue ? [Number(residue)] : []);
    sheet.onblur = () => onPoint([]);
    // A finger leaves when it is lifted, and its mark should stay.
    sheet.onpointerleave = ({ pointerType }) => { if (pointerType !== "touch") onPoint([]); };
    sheet.onmousemove = ({ buttons, movementX, movementY, target }) => {
      if (buttons && target !== sheet) sheet.scrollBy(-movementX, -movementY);
    };
    onKeys(sheet, {
      ...zoomKeys((factor) => this.zoomBy(factor), ZOOM_STEP),
      ...arrowKeys((right, down) => {
        this.cursor = clamp(this.cursor + right + 10 * down, 0, this.model.length - 1);
        this.dot(this.cursor).scrollIntoView({ block: "nearest", inline: "nearest" });
        onPoint([this.cursor]);
      }),
    });
    addEventListener("resize", () => { if (this.model && sheet.offsetWidth) this.draw(); });
  }

  /** The zoom is kept, unless the drawing is `fresh`. */
  show(model, colours, view, fresh) {
    const { offsetWidth, offsetHeight } = byId("sheet");
    Object.assign(this, { model, colours, view }, fresh && { zoom: 1, cursor: -1 });
    this.drawing = byId("layout").value === "arcs"
      ? arcs(model, view.native ?? view.reference) : diagram(model, offsetWidth / offsetHeight);
    const { length } = model.plddt.filter((_, i) => this.isUnresolved(i));
    byId("pairs").replaceChildren(...this.drawing.legend,
      length ? html("span", { class: "key" }, `◌ ${length} unresolved in the native`) : "");
    byId("copied").textContent = "";
    this.draw();
  }

  isUnresolved(i) {
    return this.view.native?.ownIndex.has(i) === false;
  }

  draw() {
    const { offsetWidth, offsetHeight } = byId("sheet"), [, , width, height] = bounds(this.drawing.extent, 1);
    const margin = 4 * NUMBER_HEIGHT;
    const whole = Math.min((offsetWidth - margin) / width, (offsetHeight - margin) / height, WIDEST_STEP);
    const step = whole * this.zoom;
    byId("zoom-out").disabled = this.zoom === 1;
    byId("zoom-in").disabled = step >= WIDEST_STEP;
    const frame = this.drawn(byId("secondary"), step);
    frame.style.cssText = this.zoom === 1 ? "width:100%;height:100%" : "min-width:100%;min-height:100%";
  }

  /** Fill an `svg` with the drawing, at `step` pixels between neighbours in the chain. */
  drawn(frame, step) {
    const { model, colours, drawing: { points, extent, lines } } = this;
    const box = bounds(extent, 1 + 2 * NUMBER_HEIGHT / step);
    const isDark = (colour) => 2 * (colour >> 16) + 5 * ((colour >> 8) & 255) + (colour & 255) < 960;
    const paint = (i) => !this.isUnresolved(i) ? { fill: css(colours[i]) }
      : { fill: "#fff", stroke: css(colours[i]), "stroke-width": 0.14, "stroke-dasharray": "0.22 0.12", class: "unresolved" };
    const dots = points.map(([cx, cy], i) => svg("circle", { cx, cy, r: DOT_RADIUS, "data-residue": i, ...paint(i) }));
    const letters = step < LETTERED_STEP ? [] : points.map((point, i) =>
      lettering(point, 0.62, isDark(colours[i]) && !this.isUnresolved(i) ? 0xffffff : 0x111111, model.sequence[i]));
    frame.replaceChildren();
    return fill(frame, { viewBox: box.join(" "), width: box[2] * step, height: box[3] * step }, [
      lines.map(([path, colour]) => stroke(path, colour, Math.min(1.3 / step, 0.3))), dots, letters, this.numbers(step),
    ]);
  }

  /** Each chain's 5′ end, and residue numbers as close together as can be read. */
  numbers(step) {
    const { model: { chains, numbers }, drawing: { points, outward } } = this;
    const every = [10, 20, 50, 100].find((gap) => gap * step >= 11 * NUMBER_HEIGHT) ?? 200;
    const size = NUMBER_HEIGHT / step, named = chains[0] !== chains.at(-1);
    return points.flatMap((point, i) => {
      const starts = chains[i] !== chains[i - 1], away = outward(i);
      if (!starts && numbers[i] % every) return [];
      const text = starts ? `${named ? `${chains[i]} ` : ""}5′` : numbers[i];
      const reach = [0.35 * text.length, 0.6].map((half) => 0.7 + half * size);
      return lettering(point.map((value, axis) => value + reach[axis] * away[axis]), size, PAIR_COLOUR, text);
    });
  }

  /** The middle of the frame stays where it is. */
  zoomBy(factor) {
    if (factor > 1 && byId("zoom-in").disabled) return;
    const sheet = byId("sheet");
    const x = (sheet.scrollLeft + sheet.clientWidth / 2) / sheet.scrollWidth;
    const y = (sheet.scrollTop + sheet.clientHeight / 2) / sheet.scrollHeight;
    this.zoom = this.zoom * factor < 1.01 ? 1 : this.zoom * factor;
    this.draw();
    sheet.scrollTo(x * sheet.scrollWidth - sheet.clientWidth / 2, y * sheet.scrollHeight - sheet.clientHeight / 2);
  }

  dot(i) {
    return byId("secondary").querySelector(`[data-residue="${i}"]`);
  }

  mark(residues) {
    for (const dot of byId("secondary").querySelectorAll(".pointed")) dot.classList.remove("pointed");
    for (const i of residues) this.dot(i)?.classList.add("pointed");
  }

  async copy() {
    try {
      await navigator.clipboard.writeText(this.model.brackets());
      byId("copied").textContent = "Copied.";
    } catch {
      byId("copied").textContent = "The browser forbids it. Copy from “Sequence and base pairs” below.";
    }
  }

  /** The whole drawing, as an SVG Blob. */
  picture() {
    const frame = this.drawn(svg("svg", { "font-family": "sans-serif", "text-anchor": "middle" }), SAVED_STEP);
    return new Blob([new XMLSerializer().serializeToString(frame)], { type: "image/svg+xml" });
  }
}
