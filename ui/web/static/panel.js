// Runs once in each panel, where Gradio provides `element`, `trigger`, `props` and `watch`.

async function copy(control, text) {
  if (navigator.clipboard) {
    await navigator.clipboard.writeText(text);
  } else {
    // Browsers keep the clipboard API from plain HTTP, which is how many teams host this.
    document.addEventListener("copy", (event) => {
      event.clipboardData.setData("text/plain", text);
      event.preventDefault();
    }, { once: true });
    document.execCommand("copy");
  }
  control.dataset.label ??= control.textContent;
  control.textContent = "Copied";
  setTimeout(() => (control.textContent = control.dataset.label), 1500);
}

element.addEventListener("click", (event) => {
  const control = event.target.closest("[data-open], [data-say], [data-offset], [data-copy], [data-share]");
  const wantsNewTab = event.ctrlKey || event.metaKey || event.shiftKey;
  if (!control || wantsNewTab) return;
  event.preventDefault();
  const data = control.dataset;
  const bookmark = control.closest("[data-bookmark]")?.dataset.bookmark;
  if ("open" in data) trigger("open", { key: data.open, bookmark });
  else if ("say" in data) trigger("say", { text: data.say, bookmark });
  else if ("offset" in data) trigger("turn_page", { offset: data.offset });
  else copy(control, data.copy ?? control.href);
});
