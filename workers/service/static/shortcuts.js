// A letter presses the button or link that names it in `aria-keyshortcuts`.
addEventListener("keydown", (event) => {
  const isTyping = event.target.closest("input, textarea, select");
  // A key that is held down must not judge one prediction after another.
  if (isTyping || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  document.querySelector(`[aria-keyshortcuts="${CSS.escape(event.key.toLowerCase())}"]`)?.click();
});
