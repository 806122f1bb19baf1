// Show the index or a target, as the address says.

const index = JSON.parse(byId("rows").textContent);
const table = new TargetTable(index), page = new TargetPage(table);
let indexScroll = 0;

function route() {
  const { folder, query } = readAddress();
  const target = table.targets.find((other) => other.view === true && encodeURIComponent(other.folder) === folder);
  if (!byId("index").hidden) indexScroll = scrollY;
  byId("index").hidden = Boolean(target);
  byId("target").hidden = !target;
  document.title = target ? `${target.id} · drfold` : "drfold report";
  table.follow(query);
  scrollTo(0, target ? 0 : indexScroll);
  if (target) page.open(target);
  // The keyboard goes on from the row that was opened.
  else if (page.target) {
    const link = address(page.target.folder, query);
    [...byId("targets").querySelectorAll("a")].find(({ hash }) => hash === link)?.focus({ preventScroll: true });
  }
}

byId("version").textContent = index.version;
history.scrollRestoration = "manual";
addEventListener("hashchange", route);
// On a reload, or on the way back from another page, a browser may refill the controls itself.
addEventListener("pageshow", () => table.follow(readAddress().query));
route();
