// The address says what is shown: `#folder` for a target, and anything else for the index.

const index = JSON.parse(byId("rows").textContent);
const table = new TargetTable(index), page = new TargetPage(table);
let indexScroll = 0;

function route() {
  const target = table.targets.find((other) => other.view === true && linkTo(other) === location.hash);
  if (!byId("index").hidden) indexScroll = scrollY;
  byId("index").hidden = Boolean(target);
  byId("target").hidden = !target;
  document.title = target ? `${target.id} · drfold` : "drfold report";
  scrollTo(0, target ? 0 : indexScroll);
  if (target) page.open(target);
}

byId("version").textContent = index.version;
history.scrollRestoration = "manual";
addEventListener("hashchange", route);
route();
