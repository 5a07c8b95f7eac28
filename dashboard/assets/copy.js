// Turning off Streamlit's data export also hides a code block's copy button, so `show.copyable` draws its own.
// A selection can be copied on any address, whereas navigator.clipboard needs HTTPS.
if (!window.copiesOnClick) {
  window.copiesOnClick = true;
  addEventListener("click", ({ target }) => {
    const code = target.closest("button")?.closest("[class*=st-key-copyable_]")?.querySelector("code");
    if (!code) return;
    getSelection().selectAllChildren(code);
    document.execCommand("copy");
  });
}
