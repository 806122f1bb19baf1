// The address says all that is shown: `#folder?query`, with no folder for the index.
// The query holds the index's filters, order and page, also while a target is open.

function address(folder, query) {
  return `#${encodeURIComponent(folder)}${String(query) && `?${query}`}`;
}

/** The folder is as `address` writes it. */
function readAddress() {
  const [, folder, query] = location.hash.match(/^#?([^?]*)(.*)/);
  return { folder, query: new URLSearchParams(query) };
}
