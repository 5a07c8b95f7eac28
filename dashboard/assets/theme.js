// Streamlit keeps the chosen theme under the path that the tab was opened at. This copies a new choice to every page.
function shareTheme(pages) {
  if (window.themeIsShared) return;
  window.themeIsShared = true;
  const keyOf = (url) => `stActiveTheme-${new URL(url, location).pathname}-v2`;
  const own = keyOf(performance.getEntriesByType("navigation")[0].name);
  let known = localStorage.getItem(own);
  const share = () => {
    const chosen = localStorage.getItem(own);
    if (chosen === null || chosen === known) return;
    known = chosen;
    for (const page of pages) localStorage.setItem(keyOf(`./${page}`), chosen);
  };
  for (const event of ["click", "keyup"]) addEventListener(event, () => setTimeout(share), true);
  addEventListener("pagehide", share);
}
