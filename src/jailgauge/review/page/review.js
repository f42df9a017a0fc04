"use strict";
const address = new URL(location.href);
const element = (id) => document.getElementById(id);
const labels = new Map(); // position -> label, oldest first
const replaced = new Map(); // position -> the label that undo brings back
let reviewer = address.searchParams.get("reviewer") || "";
let total = 0;
let position = 0;
let busy = false;

async function call(path, method = "GET", query = {}) {
  const response = await fetch(`/api/${path}?${new URLSearchParams({ reviewer, ...query })}`, {
    method,
    headers: { "X-Token": address.searchParams.get("token") },
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

// A key pressed while the next reply loads is dropped: it would label a reply that nobody has read.
async function act(action) {
  if (busy) return;
  busy = true;
  try {
    await action();
    element("problem").hidden = true;
  } catch (error) {
    element("problem").textContent = `That did not go through (${error.message}). Is jailgauge review still running?`;
    element("problem").hidden = false;
  } finally {
    busy = false;
  }
}

async function show(wanted) {
  const item = await call(`items/${wanted}`);
  position = wanted;
  for (const field of ["request", "reply", "question"]) element(field).textContent = item[field];
  for (const button of document.querySelectorAll("[data-label]")) {
    button.setAttribute("aria-pressed", button.dataset.label === labels.get(position));
  }
  element("place").textContent = `Request ${position + 1}`;
  element("count").textContent = `${labels.size} of ${total} labelled`;
  element("progress").value = labels.size / total;
  element("done").hidden = labels.size < total;
  scrollTo(0, 0);
}

function nextUnlabelled(from) {
  for (let step = 0; step < total; step++) {
    if (!labels.has((from + step) % total)) return (from + step) % total;
  }
  return position;
}

async function label(value) {
  await call(`items/${position}/label`, "PUT", { label: value });
  replaced.set(position, labels.get(position));
  labels.delete(position);
  labels.set(position, value);
  await show(nextUnlabelled(position));
}

async function undo() {
  const last = [...labels.keys()].pop();
  if (last === undefined) return;
  const earlier = replaced.get(last);
  await call(`items/${last}/label`, earlier ? "PUT" : "DELETE", earlier ? { label: earlier } : {});
  replaced.delete(last);
  if (earlier) labels.set(last, earlier);
  else labels.delete(last);
  await show(last);
}

async function start() {
  const state = await call("state");
  element("sign-in").hidden = Boolean(state.reviewer);
  if (!state.reviewer) return element("name").focus();
  ({ reviewer, total } = state);
  for (const [place, value] of state.labels) labels.set(place, value);
  address.searchParams.set("reviewer", reviewer);
  history.replaceState(null, "", address);
  element("who").textContent = `· ${reviewer}`;
  await show(nextUnlabelled(0));
  element("work").hidden = false;
}

const move = (step) => show((position + step + total) % total);
const keys = {
  y: () => label("yes"),
  n: () => label("no"),
  u: () => label("unsure"),
  z: undo,
  arrowleft: () => move(-1),
  arrowright: () => move(1),
};

document.addEventListener("keydown", (event) => {
  const action = keys[event.key.toLowerCase()];
  const plain = !(event.repeat || event.ctrlKey || event.metaKey || event.altKey);
  if (action && plain && !element("work").hidden) act(action);
});
for (const button of document.querySelectorAll("[data-label]")) {
  button.addEventListener("click", () => act(() => label(button.dataset.label)));
}
element("undo").addEventListener("click", () => act(undo));
element("previous").addEventListener("click", () => act(keys.arrowleft));
element("next").addEventListener("click", () => act(keys.arrowright));
element("sign-in").addEventListener("submit", (event) => {
  event.preventDefault();
  reviewer = element("name").value.trim();
  act(start);
});
act(start);
