// One target's view, and what its panels share: the model shown, its colours, and the pointer.

class TargetPage {
  constructor(table) {
    this.table = table;
    this.structure = new StructurePanel((molecule, i) => this.describe(molecule, i));
    this.secondary = new SecondaryPanel((residues) => this.pointAt(residues));
    this.map = new MapPanel((residues) => this.pointAt(residues));
    byId("model").onchange = byId("colour").onchange = () => this.draw(false);
    byId("save").onclick = () => {
      const name = `${this.fileName}.png`;
      this.structure.ask(async (viewer) => download(name, await viewer.picture()));
    };
    byId("save-diagram").onclick = () => download(`${this.fileName}_pairs.svg`, this.secondary.picture());
  }

  get model() {
    return this.view.models[byId("model").selectedIndex];
  }

  get fileName() {
    return `${this.target.folder}_model_${byId("model").selectedIndex + 1}`;
  }

  async open(target) {
    this.target = target;
    this.drawHeader(target);
    byId("panels").hidden = true;
    byId("problems").replaceChildren();
    const view = await loadView(target.folder).catch((error) => ({ problems: [error.message] }));
    if (target !== this.target || byId("target").hidden) return;
    const problems = [target.message, ...view.problems].filter(Boolean);
    byId("problems").replaceChildren(...problems.map((text) => html("p", {}, text)));
    if (!view.models) return;
    this.view = view;
    offer(byId("model"), view.models.map(({ name }) => name.toLowerCase()));
    byId("model").selectedIndex = 0;
    offer(byId("colour"), Object.keys(colourings(view)));
    this.map.open(view);
    byId("panels").hidden = false;
    drawDetails(view, target.folder);
    this.draw(true);
  }

  drawHeader(target) {
    const { query } = this.table, neighbours = this.table.neighbours(target);
    byId("name").textContent = target.id;
    byId("scores").replaceChildren();
    byId("all").href = address("", query);
    ["previous", "next"].forEach((id, k) => {
      if (neighbours[k]) byId(id).href = address(neighbours[k].folder, query);
      else byId(id).removeAttribute("href");
    });
    if (!byId("target").contains(document.activeElement)) byId("name").focus({ preventScroll: true });
  }

  /** A `fresh` view starts from the first camera and zoom. */
  draw(fresh) {
    const { model, view } = this, { colours, legend } = colourings(view)[byId("colour").value](model);
    const name = model.name.toLowerCase(), scores = scoresOf(this.target, view, model);
    drawScores(name, scores);
    drawTrust(name, scores);
    byId("legend").replaceChildren(...legend);
    this.structure.show(model, colours, view, fresh);
    this.secondary.show(model, colours, view, fresh);
    this.map.show(model);
  }

  /** The pointer is on these residues of the diagram or the map. */
  pointAt(residues) {
    this.structure.mark(residues);
    this.describe(residues.length === 1 ? this.model : undefined, residues[0]);
    this.secondary.mark(residues);
  }

  describe(molecule, i) {
    const reactivity = molecule?.plddt && this.view.reactivities?.[i];
    const facts = molecule && [
      `${molecule.name}: ${molecule.label(i)}`,
      molecule.plddt && `predicted lDDT ${molecule.plddt[i].toFixed(0)}`,
      Number.isFinite(reactivity) && `reactivity ${reactivity.toFixed(2)}`,
      molecule.plddt && this.secondary.isUnresolved(i) && "unresolved in the native",
    ];
    byId("pointed").textContent = facts?.filter(Boolean).join(", ") ?? "";
    this.secondary.mark(molecule ? [molecule.inModel[i]] : []);
  }
}
