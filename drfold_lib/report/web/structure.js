// The 3D panel: its controls, and the viewer's work in the order asked.

class StructurePanel {
  /** `onPoint(molecule, residue)` is told what lies under the pointer. */
  constructor(onPoint) {
    this.onPoint = onPoint;
    this.queue = Promise.resolve();
    this.waiting = 0;
    byId("style").onchange = byId("overlays").onchange = () => this.draw();
    byId("reset").onclick = () => this.ask((viewer) => viewer.reset());
    byId("stage").onpointerenter = () => this.mark([]);
    onKeys(byId("stage"), {
      ...arrowKeys((right, down) => this.ask((viewer) => viewer.turn(right, down))),
      ...zoomKeys((factor) => this.ask((viewer) => viewer.zoom(factor)), KEY_ZOOM),
    });
  }

  /** The camera and the overlays are kept, unless the view is `fresh`. */
  show(model, colours, view, fresh) {
    const { models, native, reference } = view;
    if (fresh) this.overlaid = new Set([native ?? reference]);
    Object.assign(this, { model, colours });
    /** What can be laid over the model, each with its colour. */
    this.choices = [[native, NATIVE_COLOUR], [reference, REFERENCE_COLOUR],
      ...models.map((other, k) => [other, MODEL_COLOURS[k % MODEL_COLOURS.length]])]
      .filter(([molecule]) => molecule && molecule !== model);
    const boxes = this.choices.map(([molecule, colour]) => {
      const change = () => box.checked ? this.overlaid.add(molecule) : this.overlaid.delete(molecule);
      const box = html("input", { type: "checkbox", change });
      box.checked = this.overlaid.has(molecule);
      return html("label", {}, box, " ", key(colour, molecule.name.toLowerCase() + (molecule.id ? ` ${molecule.id}` : "")));
    });
    byId("overlays").replaceChildren(...(boxes.length ? ["Lay over", ...boxes] : []));
    this.draw(fresh);
  }

  draw(fresh = false) {
    const layers = [
      { molecule: this.model, colours: this.colours, style: byId("style").value },
      ...this.choices.filter(([molecule]) => this.overlaid.has(molecule)).map(([molecule, colour]) =>
        ({ molecule, colours: Array(molecule.length).fill(colour), style: "overlay" })),
    ];
    this.ask(async (viewer) => {
      await viewer.show(layers);
      if (fresh) viewer.reset();
      else viewer.look();
    });
  }

  /** Give the viewer a task. The stage is `aria-busy` until it has done them all. */
  ask(task) {
    const note = (text) => { byId("viewer-note").textContent = text; };
    byId("stage").setAttribute("aria-busy", Boolean(++this.waiting));
    if (!this.creation) note("Loading the 3D view…");
    this.creation ??= Viewer.create(byId("viewer"), this.onPoint);
    this.queue = this.queue.then(async () => {
      await task(this.viewer = await this.creation);
      note("");
    }).catch((error) => note(error.message))
      .finally(() => byId("stage").setAttribute("aria-busy", Boolean(--this.waiting)));
  }

  /** Paint these residues, and ring them, so that one behind others is found too. */
  mark(residues) {
    const places = this.waiting ? [] : this.viewer?.highlight(residues) ?? [];
    byId("rings").replaceChildren(...places.map(([x, y], k) =>
      html("div", { style: `left:${100 * x}%;top:${100 * y}%` }, html("b", {}, this.model.label(residues[k])))));
  }
}
