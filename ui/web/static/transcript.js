// The server sends one turn at a time, already escaped. Appending leaves earlier turns as the user folded them.
function appendTurn() {
  if (!props.value) return;
  const turns = element.querySelector(".turns");
  turns.insertAdjacentHTML("beforeend", props.value);
  requestAnimationFrame(() => turns.lastElementChild.scrollIntoView({ block: "start" }));
}

appendTurn();
watch("value", appendTurn);
