// A target's data, as `report/view.py` packs them.

/** A Response that holds what was gzipped and written as base64. */
function unpacked(text) {
  const bytes = Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")));
}

async function loadView(folder) {
  const path = `targets/${folder}.js`, script = await loadScript(path);
  script.remove();
  if (!script.packed) throw new Error(`${path} is damaged. Run drfold again.`);
  const view = await unpacked(script.packed.view).json();
  view.files = script.packed.files;
  view.models = view.models?.map((data, k) => new Molecule(`Model ${k + 1}`, data, view));
  view.native &&= new Molecule("Native", view.native, view);
  view.reference &&= new Molecule("Reference", view.reference, view);
  return view;
}

class Molecule {
  constructor(name, data, { atoms, grid }) {
    Object.assign(this, data, { name, length: data.sequence.length });
    const point = [0, 0, 0];
    let step = 0;
    /** For each residue, its atoms' positions in Å by name. */
    this.residues = this.present.map((bits) => new Map(
      atoms.filter((_, slot) => (bits >> slot) & 1).map((atom) =>
        [atom, [0, 1, 2].map((axis) => grid * (point[axis] += this.steps[step++]))])));
    /** Each residue's index in the models, or -1; and the way back, for those that it has. */
    this.inModel ??= this.residues.map((_, i) => i);
    this.ownIndex = new Map(this.inModel.map((i, own) => [i, own]));
  }

  label(i) {
    const chain = this.chains[0] === this.chains.at(-1) ? "" : `${this.chains[i]}/`;
    return `${chain}${this.sequence[i]}${this.numbers[i]}`;
  }

  /** One atom of each of the models' `length` residues; undefined where this molecule lacks it. */
  trace(atom, length) {
    return Array.from({ length }, (_, i) => this.residues[this.ownIndex.get(i)]?.get(atom));
  }

  /** Canonical pairs [i, j] with i < j, in the models' residues. */
  pairs() {
    return this.partners.map((j, i) => [this.inModel[i], this.inModel[j] ?? -1])
      .filter(([i, j]) => i >= 0 && i < j).sort((a, b) => a[0] - b[0]);
  }

  /** Text with a character for each residue, and `&` between chains. */
  byChain(text) {
    return [...text].map((mark, i) => i && this.chains[i] !== this.chains[i - 1] ? `&${mark}` : mark).join("");
  }

  /** Dot-bracket along a model's residues, with `-` for those that this molecule lacks. */
  brackets(model = this) {
    const marks = [...dotBracket(model.length, this.pairs())];
    return model.byChain(marks.map((mark, i) => this.ownIndex.has(i) ? mark : "-"));
  }

  /** As mmCIF for the viewer. `auth_seq_id` is the residue's index here; a gap skips a number. */
  cif() {
    const lines = ["data_model", "loop_", ...("group_PDB id type_symbol label_atom_id label_comp_id "
      + "label_asym_id label_entity_id label_seq_id auth_seq_id Cartn_x Cartn_y Cartn_z")
      .split(" ").map((tag) => `_atom_site.${tag}`)];
    let chain = 0, place = 0, serial = 0;
    this.residues.forEach((atoms, i) => {
      if (this.chains[i] !== this.chains[i - 1]) [chain, place] = [chain + 1, 0];
      place += place && !this.linked[i - 1] ? 2 : 1;
      for (const [atom, point] of atoms) {
        lines.push(`ATOM ${++serial} ${atom[0]} "${atom}" ${this.sequence[i]} c${chain} ${chain} `
          + `${place} ${i} ${point.map((x) => x.toFixed(2)).join(" ")}`);
      }
    });
    return `${lines.join("\n")}\n`;
  }
}

