element.addEventListener("click", (event) => {
  const bar = event.target.closest("[data-cause]");
  if (!bar) return;
  const cause = element.querySelector(`#cause-${bar.dataset.cause}`);
  cause.open = true;
  cause.scrollIntoView({ block: "start", behavior: "smooth" });
});
