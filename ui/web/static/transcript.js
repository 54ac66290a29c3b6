// The server sends one turn at a time, already escaped. Appending leaves earlier turns as the user folded them.
function appendTurn() {
  if (!props.value) return;
  const turns = element.querySelector(".turns");
  turns.insertAdjacentHTML("beforeend", props.value);
  // A turn that Triage opened has no place on the page until this tab is shown.
  const observer = new ResizeObserver(([{ target, contentRect }]) => {
    if (!contentRect.height) return;
    observer.disconnect();
    target.scrollIntoView({ block: "start" });
  });
  observer.observe(turns.lastElementChild);
}

appendTurn();
watch("value", appendTurn);
