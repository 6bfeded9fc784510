// Adapts the matching of Quarto's site search: words in any order, without accents, and with synonyms.
if (window.Fuse) {
  const SYNONYMS = { offense: "offence", defense: "defence", favorite: "favourite", 538: "fivethirtyeight" };
  const SYNONYM_PATTERN = new RegExp(`(?<![\\w.,])(?:${Object.keys(SYNONYMS).join("|")})`, "g");
  const normalize = (text) => normalizeText(text).replace(SYNONYM_PATTERN, (word) => SYNONYMS[word]);
  const containsWords = (text, words) => words.every((word) => normalize(text).includes(word));
  const { search } = Fuse.prototype;
  const { getFn } = Fuse.config;
  let fullIndex;

  Fuse.config.getFn = (entry, path) => normalize(getFn(entry, path) ?? "");
  Fuse.prototype.search = function (query, { limit, ...options } = {}) {
    const words = normalize(query).split(" ");
    const clauses = words.map((word) => ({ $or: [{ title: word }, { section: word }, { text: word }] }));
    // Quarto reuses a slow query's results as the index for longer queries, which can match other entries here.
    fullIndex ??= this;
    const results = search.call(fullIndex, { $and: clauses }, options);
    // analysis/project/search_index.py gives the entries of choices and rows a kind.
    const choices = results.filter(({ item }) => item.kind === "choice");
    const sections = results.filter(({ item }) => !item.kind);
    // A club's name matches each of its players too. The club's own entry replaces them.
    const rows = results.filter(
      ({ item }) => item.kind === "row" && (!choices.length || containsWords(item.section, words)),
    );
    return [...choices, ...rows, ...sections].slice(0, limit);
  };

  // Browsers block fetch under file://, so there Quarto's loader is replaced by one that runs search-index.js.
  if (location.protocol === "file:") {
    let indexPromise;
    window.readSearchData = () => (indexPromise ??= new Promise((resolve, reject) => {
      const onload = () => resolve(new Fuse(window.searchEntries, kFuseIndexOptions));
      document.head.append(createElement("script", { src: offsetURL("search-index.js"), onload, onerror: reject }));
    }));
  }
}
