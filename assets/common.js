// Functions that the other scripts share.

// Returns text without case, accents, curly apostrophes or extra spaces, for searching.
function normalizeText(text) {
  const unaccented = text.normalize("NFD").replace(/[\u0300-\u036f]/g, "").normalize("NFC");
  return unaccented.toLowerCase().replace(/’/g, "'").replace(/\s+/g, " ").trim();
}

function createElement(tag, properties) {
  return Object.assign(document.createElement(tag), properties);
}

function getUrlParameter(name) {
  return new URLSearchParams(location.search).get(name);
}

// Stores parameters in the URL, so that they survive Back and a reload, and can be shared.
function setUrlParameters(parameters) {
  const url = new URL(location);
  for (const [name, value] of Object.entries(parameters)) {
    if (value) url.searchParams.set(name, value);
    else url.searchParams.delete(name);
  }
  history.replaceState(history.state, "", url);
  // Quarto has made the links within this page absolute, with the previous parameters.
  for (const link of document.links) {
    if (link.hash && link.pathname === url.pathname) link.search = url.search;
  }
}
