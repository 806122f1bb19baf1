// One target's view, and the controls that its pictures share.

class TargetPage {
  constructor(table) {
    this.table = table;
    /** The viewer does one thing at a time, in the order asked. */
    this.queue = Promise.resolve();
    this.waiting = 0;
    byId("model").onchange = () => { this.drawOverlayChoices(); this.draw(); };
    byId("colour").onchange = () => this.draw();
    byId("style").onchange = () => this.drawStructure();
    byId("overlays").onchange = () => this.drawStructure(true);
    byId("layout").onchange = byId("lower").onchange = () => this.drawPictures();
    byId("reset").onclick = () => this.viewer?.reset();
    byId("save").onclick = () => this.viewer?.save(`${this.target.folder}.png`);
    byId("secondary").onpointerover = ({ target: { dataset: { residue } } }) =>
      this.pointAt(residue ? [Number(residue)] : []);
    byId("secondary").onpointerleave = () => this.pointAt([]);
  }

  get model() {
    return this.view.models[byId("model").selectedIndex];
  }

  get colouring() {
    return COLOURINGS[byId("colour").value](this.model);
  }

  async open(target) {
    this.target = target;
    this.drawHeader(target);
    byId("panels").hidden = true;
    byId("problems").replaceChildren();
    const view = await loadView(target.folder).catch((error) => ({ problems: [error.message] }));
    if (target !== this.target) return;
    const problems = [target.message, ...view.problems].filter(Boolean);
    byId("problems").replaceChildren(...problems.map((text) => html("p", {}, text)));
    if (!view.models) return;
    this.view = view;
    this.halves = lowerHalves(view);
    this.overlaid = new Set(view.native ? [view.native] : []);
    const options = (choices) => choices.map(({ name }) => html("option", {}, name.toLowerCase()));
    byId("model").replaceChildren(...options(view.models));
    byId("lower").replaceChildren(...options(this.halves));
    byId("panels").hidden = false;
    drawDetails(view, target.folder);
    this.drawOverlayChoices();
    this.draw(true);
  }

  drawHeader(target) {
    byId("name").textContent = target.id;
    const known = ["length", "confidence", ...this.table.scores].filter((name) => target[name] !== null);
    byId("scores").replaceChildren(...known.map((name) => figure(heading(name), cellText(name, target[name]))));
    const neighbours = this.table.neighbours(target);
    ["previous", "next"].forEach((id, k) => {
      if (neighbours[k]) byId(id).href = linkTo(neighbours[k]);
      else byId(id).removeAttribute("href");
    });
  }

  /** What can be laid over the model shown, each with its colour. */
  overlayChoices() {
    const { models, native } = this.view;
    const choices = models.map((model, k) => [model, MODEL_COLOURS[k % MODEL_COLOURS.length]]);
    return [[native, NATIVE_COLOUR], ...choices].filter(([molecule]) => molecule && molecule !== this.model);
  }

  drawOverlayChoices() {
    const boxes = this.overlayChoices().map(([molecule, colour]) => {
      const change = () => box.checked ? this.overlaid.add(molecule) : this.overlaid.delete(molecule);
      const box = html("input", { type: "checkbox", change });
      box.checked = this.overlaid.has(molecule);
      return html("label", {}, box, " ", key(colour, molecule.name.toLowerCase()));
    });
    byId("overlays").replaceChildren(...(boxes.length ? ["Lay over", ...boxes] : []));
  }

  draw(reset = false) {
    byId("legend").replaceChildren(...this.colouring.legend);
    this.drawPictures();
    this.drawStructure(reset);
  }

  drawPictures() {
    drawSecondary(this.model, this.colouring.colours, this.view.native);
    drawMap(this.model, this.halves[byId("lower").selectedIndex], (residues) => this.pointAt(residues));
  }

  /** The stage is `aria-busy` until the viewer has what was last asked for. */
  drawStructure(reset = false) {
    const overlays = this.overlayChoices().filter(([molecule]) => this.overlaid.has(molecule));
    const layers = [
      { molecule: this.model, colours: this.colouring.colours, style: byId("style").value },
      ...overlays.map(([molecule, colour]) =>
        ({ molecule, colours: Array(molecule.length).fill(colour), style: "overlay" })),
    ];
    const note = (text) => { byId("viewer-note").textContent = text; };
    byId("stage").setAttribute("aria-busy", Boolean(++this.waiting));
    if (!this.viewer) note("Loading the 3D view…");
    this.creation ??= Viewer.create(byId("viewer"), (molecule, i) => this.describe(molecule, i));
    this.queue = this.queue.then(async () => {
      this.viewer = await this.creation;
      await this.viewer.show(layers);
      if (reset) this.viewer.reset();
      note("");
    }).catch((error) => note(error.message))
      .finally(() => byId("stage").setAttribute("aria-busy", Boolean(--this.waiting)));
  }

  /** The pointer is on these residues of the diagram or the map. */
  pointAt(residues) {
    this.viewer?.highlight(residues);
    this.describe(residues.length === 1 ? this.model : undefined, residues[0]);
    this.mark(residues);
  }

  describe(molecule, i) {
    const confidence = molecule?.confidence ? `, predicted lDDT ${molecule.confidence[i].toFixed(0)}` : "";
    byId("pointed").textContent = molecule ? `${molecule.name}: ${molecule.label(i)}${confidence}` : "";
    this.mark(molecule ? [molecule.inModel[i]] : []);
  }

  mark(residues) {
    for (const dot of byId("secondary").querySelectorAll(".pointed")) dot.classList.remove("pointed");
    for (const i of residues) byId("secondary").querySelector(`[data-residue="${i}"]`)?.classList.add("pointed");
  }
}

