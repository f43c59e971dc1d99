// Keys, and the parts of a page that load or refresh by themselves.

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const SMALLEST_DIAGRAM = 0.68; // below this its words cannot be read, so it scrolls instead

function step(by) {
  const items = all("[data-item]");
  const index = items.indexOf(document.activeElement.closest("[data-item]"));
  items[index < 0 ? 0 : index + by]?.focus();
}

// A key presses the control that has it as `data-key`: in the focused item, or else outside any.
function controlFor(key) {
  const item = document.activeElement.closest("[data-item]");
  return all("[data-key]").find(
    (control) =>
      control.dataset.key === key &&
      !control.hidden &&
      [null, item].includes(control.closest("[data-item]")),
  );
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.matches("input:not([type=checkbox]), textarea, select")) {
    if (event.key === "Escape") (event.target.closest("[data-item]")?.focus(), event.target.blur());
    // Enter ends a correction, and must not pick a value.
    if (event.key === "Enter" && event.target.name === "words") {
      event.preventDefault();
      event.target.closest("[data-item]").focus();
    }
    return;
  }
  if (event.key === "j" || event.key === "k") return step(event.key === "j" ? 1 : -1);
  const control = controlFor(event.key);
  if (!control || event.repeat) return;
  event.preventDefault();
  control.matches("input") ? control.focus() : control.click();
});

document.addEventListener("click", (event) => {
  const { play, back } = event.target.dataset;
  if (play) new Audio(play).play();
  if (back !== undefined && history.length > 1) (event.preventDefault(), history.back());
});

// The next group takes the place of one that is labelled, and so takes the focus.
document.addEventListener("submit", (event) => {
  const index = all("[data-item]").indexOf(event.target.closest("[data-item]"));
  if (index >= 0) sessionStorage.item = index;
});
const items = all("[data-item]");
items[Math.min(sessionStorage.item, items.length - 1)]?.focus();
delete sessionStorage.item;

async function fetchPage(address) {
  const text = await (await fetch(address)).text();
  return new DOMParser().parseFromString(text, "text/html");
}

for (const part of all("[data-load]")) {
  fetchPage(part.dataset.load).then(
    (page) => part.replaceChildren(...(page.querySelector("[role=alert]")?.childNodes ?? page.querySelector("main").children)),
    () => part.replaceChildren("The console has stopped."),
  );
}

// It stops once the reader has begun to work in the part, so that nothing moves under their hands.
function refresh(part) {
  const isInUse = () => {
    const active = document.activeElement;
    return part.contains(active) && !active.autofocus;
  };
  setTimeout(async () => {
    const page = document.hidden || isInUse() ? null : await fetchPage(location).catch(() => null);
    const fresh = !isInUse() && page?.getElementById(part.id);
    if (fresh) {
      part.replaceWith(fresh);
      fresh.querySelector("[autofocus]")?.focus({ preventScroll: true });
    }
    if ((fresh || part).dataset.refresh) refresh(fresh || part);
  }, 1000 * part.dataset.refresh);
}
all("[data-refresh]").forEach(refresh);

export function bringIntoView(box) {
  const canvas = box.closest(".canvas");
  const [inner, outer] = [box, canvas].map((element) => element.getBoundingClientRect());
  canvas.scrollBy(
    inner.left - outer.left + (inner.width - outer.width) / 2,
    inner.top - outer.top + (inner.height - outer.height) / 2,
  );
}

for (const diagram of all(".diagram")) {
  diagram.style.minWidth = `${SMALLEST_DIAGRAM * diagram.getAttribute("width")}px`;
  const current = diagram.querySelector(".current");
  bringIntoView(current ?? diagram.querySelector(".box"));
  current?.focus({ preventScroll: true });
}
