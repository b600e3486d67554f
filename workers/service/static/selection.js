// Selecting words of a document offers a link to the page that corrects them.
const text = document.querySelector(".text");
const offer = document.querySelector("#selection");

// Offsets count code points, and a string's length counts UTF-16 units.
const lengthOf = (words) => [...words].length;

document.addEventListener("selectionchange", () => {
  const selection = getSelection();
  const range = selection.rangeCount ? selection.getRangeAt(0) : null;
  const selected = range && text.contains(range.commonAncestorContainer) ? range.toString() : "";
  const words = selected.trim();
  offer.hidden = !words;
  if (!words) return;

  const before = new Range();
  before.setStart(text, 0);
  before.setEnd(range.startContainer, range.startOffset);
  const leadingSpace = selected.length - selected.trimStart().length;
  const start = Number(text.dataset.start) + lengthOf(before.toString()) + leadingSpace;
  offer.href = `${offer.dataset.address}&start=${start}&end=${start + lengthOf(words)}`;
  offer.textContent = `Link “${words}”`;
});

// Pressing the offer would clear the selection, and so hide the offer before the click.
offer.addEventListener("mousedown", (event) => event.preventDefault());
