// The tables under a target's pictures.

const card = (title, content, note = "") => html("section", { class: "card" },
  html("h2", {}, title), html("div", { class: "scroll" }, content), note && html("p", { class: "legend" }, note));

function grid([header, ...rows]) {
  const line = (tag, cells) => html("tr", {}, cells.map((cell) => html(tag, {}, cell)));
  return html("table", {}, html("thead", {}, line("th", header)),
    html("tbody", {}, rows.map((row) => line("td", row))));
}

/** A published table with plain headings, short decimals, and lists that can wrap. */
function tidied([header, ...rows]) {
  const tidy = (cell, k) => header[k] === "templates" ? cell.replaceAll(",", ", ")
    : /^-?\d+\.\d{3,}$/.test(cell) ? Number(cell).toFixed(2) : cell;
  const names = header.map((name) => name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " "));
  return [names, ...rows.map((row) => row.map(tidy))];
}

const verdict = (good, text) => html("span", { class: good ? "ok" : "failed" }, `${good ? "✓" : "✗"} ${text}`);

function modelsCard({ models, tables }, folder) {
  const [header, ...rows] = tidied(tables.models);
  const files = (rank) => ["pdb", "cif"].flatMap((suffix) => [html("a", {
    href: `../predictions/${encodeURIComponent(folder)}/model_${rank}.${suffix}`,
  }, suffix.toUpperCase()), " "]);
  return card("Models", grid([
    [...header, "Mean predicted lDDT", "RMSD to model 1 (Å)", "Files"],
    ...models.map(({ confidence, length, rmsd }, k) => [...rows[k],
      (confidence.reduce((a, b) => a + b) / length).toFixed(0), rmsd.toFixed(1), files(k + 1)]),
  ]), "Confidence is the predicted TM-score, from 0 to 1. RMSD is over C3′ atoms. "
    + "Origin is what a model followed: the networks (e2e), one template or given model, all templates "
    + "(consensus) or what the given models agree on (agreed). The rest are variations of the networks' fold.");
}

function checksCard({ models }) {
  return card("Geometry checks", grid([
    ["Model", "Sound", "O3′–P links (Å)", "Bond RMSD (Å)", "Angle RMSD (°)"],
    ...models.map(({ checks: { faults, links, bonds, angles } }, k) => [
      k + 1, verdict(!faults.length, faults.join("; ") || "yes"),
      links?.map((length) => length.toFixed(2)).join("–") ?? "", bonds?.toFixed(3) ?? "", angles?.toFixed(1) ?? "",
    ]),
  ]), "A sound model has every heavy atom, right chirality, an unbroken backbone and no overlaps. "
    + "RMSDs are from ideal geometry.");
}

function templatesCard({ tables: { templates } }) {
  if (!templates) return card("Templates", "None were used.");
  return card("Templates", grid(tidied(templates)), "Score estimates the TM-score of a plain copy.");
}

function restraintsCard({ tables: { restraints } }) {
  if (!restraints) return card("Restraints", "None were given.");
  const [header, ...rows] = tidied(restraints), column = restraints[0].indexOf("met");
  const isMet = (row) => row[column] === "yes";
  const marked = (row) => row.map((cell, k) => k === column ? verdict(isMet(row), cell) : cell);
  const unmetFirst = [...rows].sort((a, b) => isMet(a) - isMet(b));
  const title = `Restraints: ${rows.filter(isMet).length} of ${rows.length} met by model 1`;
  return card(title, grid([header, ...unmetFirst.map(marked)]), "Distances are in Å.");
}

function bracketsCard({ models, native }) {
  const [{ length, sequence, chains }] = models;
  const joined = (text) => [...text].map((mark, i) => i && chains[i] !== chains[i - 1] ? `&${mark}` : mark).join("");
  const lines = [["Sequence", sequence], ...[...models, ...(native ? [native] : [])]
    .map((molecule) => [molecule.name, dotBracket(length, molecule.pairs())])];
  const text = lines.map(([name, marks]) => name.padEnd(10) + joined(marks)).join("\n");
  return card("Sequence and base pairs", html("pre", { id: "brackets" }, text));
}

function drawDetails(view, folder) {
  const cards = [modelsCard, bracketsCard, checksCard, restraintsCard, templatesCard];
  byId("details").replaceChildren(...cards.map((make) => make(view, folder)));
}

