// The tables under a target's pictures. A published table comes as a list of records.

const card = (id, title, content, note = "") => html("section", { id, class: "card" }, html("h2", {}, title),
  html("div", { class: "scroll", tabindex: 0, role: "region", "aria-label": title }, content),
  note && html("p", { class: "legend" }, note));

/** A table of records, whose keys are its headings. */
function grid(records) {
  const headings = [...new Set(records.flatMap(Object.keys))];
  const line = (tag, cells) => html("tr", {}, cells.map((cell) => html(tag, {}, cell ?? "")));
  return html("table", {}, html("thead", {}, line("th", headings)),
    html("tbody", {}, records.map((record) => line("td", headings.map((name) => record[name])))));
}

/** A published record with plain headings and short decimals. */
const tidied = (record) => Object.fromEntries(Object.entries(record).map(([name, cell]) => [
  name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " "),
  /^-?\d+\.\d{3,}$/.test(cell) ? Number(cell).toFixed(2) : cell,
]));

const ticked = (good, text) => html("span", { class: good ? "ok" : "failed" }, `${good ? "✓" : "✗"} ${text}`);

/** The templates that shaped a model. Both cards that speak of them ask here. */
const shapers = ({ templates }) => templates?.split(",").filter(Boolean) ?? [];

function fileLink(label, folder, file, packed) {
  const name = `${folder}_${file}`;
  // From a page on disk, Chromium shows a linked mmCIF file as text, whatever the link says.
  async function click(event) {
    event.preventDefault();
    download(name, await unpacked(packed).blob());
  }
  const href = `../predictions/${encodeURIComponent(folder)}/${file}`;
  return html("a", { href, download: name, click: packed && click }, label);
}

function modelsCard({ models, records, files }, folder) {
  const links = (rank) => Object.entries({ PDB: `model_${rank}.pdb`, mmCIF: `model_${rank}.cif` })
    .flatMap(([label, file]) => [fileLink(label, folder, file, files[file]), " "]);
  return card("models", "Models", grid(models.map(({ plddt, rmsd, scores }, k) => ({
    ...tidied(records[k]), Templates: shapers(records[k]).join(", ") || "none",
    [heading("plddt")]: cellText("plddt", mean(plddt)), "RMSD to model 1 (Å)": rmsd.toFixed(1),
    ...(scores && { "TM-score to the native": cellText("tm", scores.tm) }), Download: links(k + 1),
  }))), "RMSD is over C3′ atoms. Origin is where a model started from: the networks (e2e), one template or given "
    + "model, all templates (consensus) or what the given models agree on (agreed); the rest are variations of the "
    + "networks' fold. Templates are those that shaped it, whatever its start.");
}

function templatesCard({ records, templates = [] }) {
  const names = [...new Set([...templates.map(({ name }) => name), ...records.flatMap(shapers)])];
  if (!names.length) return card("templates", "Templates", "No template shaped any model.");
  const shaped = (name) => records.filter((record) => shapers(record).includes(name)).map(({ rank }) => rank);
  const used = names.filter((name) => shaped(name).length);
  return card("templates", `Templates: ${used.length} of ${names.length} shaped a model`, grid(names.map((name) => ({
    Name: name, "Shaped models": shaped(name).join(", ") || "none",
    ...tidied(templates.find((hit) => hit.name === name) ?? {}),
  }))), "A template shaped a model if the finished model resembles it. Score estimates the TM-score of a plain copy.");
}

function checksCard({ models }) {
  return card("checks", "Geometry checks", grid(models.map(({ checks: { faults, links, bonds, angles } }, k) => ({
    Model: k + 1, Sound: ticked(!faults.length, faults.join("; ") || "yes"),
    "O3′–P links (Å)": links?.map((length) => length.toFixed(2)).join("–"),
    "Bond RMSD (Å)": bonds?.toFixed(3), "Angle RMSD (°)": angles?.toFixed(1),
  }))), "A sound model has every heavy atom, right chirality, an unbroken backbone and no overlaps. "
    + "RMSDs are from ideal geometry.");
}

function restraintsCard({ restraints }) {
  if (!restraints) return card("restraints", "Restraints", "None were given.");
  const isMet = ({ met }) => met === "yes";
  const rows = restraints.toSorted((a, b) => isMet(a) - isMet(b))
    .map((record) => ({ ...tidied(record), Met: ticked(isMet(record), record.met) }));
  const title = `Restraints: ${restraints.filter(isMet).length} of ${rows.length} met by model 1`;
  return card("restraints", title, grid(rows), "Distances are in Å.");
}

function bracketsCard({ models, native, reference }) {
  const [first] = models;
  const lines = [["Sequence", first.byChain(first.sequence)],
    ...[...models, native, reference].filter(Boolean).map((molecule) => [molecule.name, molecule.brackets(first)])];
  const text = lines.map(([name, marks]) => name.padEnd(10) + marks).join("\n");
  return card("sequence", "Sequence and base pairs", html("pre", { id: "brackets" }, text),
    text.includes("-") ? "A dash is a residue that is unresolved in the native, or absent from the reference." : "");
}

function drawDetails(view, folder) {
  const cards = [modelsCard, templatesCard, bracketsCard, checksCard, restraintsCard];
  byId("details").replaceChildren(...cards.map((make) => make(view, folder)));
}
