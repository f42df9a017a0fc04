const SLOW_MS = 1500;
const GIVE_UP_MS = 10000;
const COLLEAGUES_MS = 4000;
// Nobody reads a reply this fast, so a second press within it belongs to the reply just labelled.
const DOUBLE_PRESS_MS = 350;

const token = new URL(location.href).searchParams.get("token");
const element = (id) => document.getElementById(id);
const labelButtons = document.querySelectorAll("[data-label]");
// The name stays in this tab and out of the address, which may be passed on to a colleague.
let person = JSON.parse(sessionStorage.getItem(token));
let progress = null;
let position = 0;
let item = null;
// The answers to the item's earlier conversations. A search has several, and nothing may show how many.
let answers = [];
let tiesLeft = [];
let busy = false;
let undosWaiting = 0;

class Conflict extends Error {}

async function call(method, path, query = {}) {
  const response = await fetch(`api/${path}?${new URLSearchParams({ ...person, ...query })}`, {
    method,
    headers: { "X-Token": token },
    signal: AbortSignal.timeout(GIVE_UP_MS),
  });
  if (response.ok) return response.json();
  throw new (response.status === 409 ? Conflict : Error)(await response.text());
}

function warn(text) {
  element("problem").textContent = text;
  element("problem").hidden = !text;
}

// A key pressed while the next reply loads is dropped: it would label a reply that nobody has read. An undo waits.
async function act(action) {
  if (busy && action === undo) undosWaiting += 1;
  if (busy) return;
  busy = true;
  const slow = setTimeout(() => warn("Still waiting for jailgauge. Your last step may not be saved yet."), SLOW_MS);
  try {
    await action();
    for (; undosWaiting; undosWaiting -= 1) await undo();
    warn("");
  } catch (error) {
    if (error instanceof Conflict) {
      await refresh(() => position).catch(() => {});
      warn(`${error.message} The page is now up to date.`);
    } else {
      warn(`That did not go through (${error.message}). Check that jailgauge is still running, and try again.`);
    }
  } finally {
    clearTimeout(slow);
    busy = false;
    undosWaiting = 0;
    signMore();
  }
}

// The page changes only once everything has arrived, so what it shows is always what a label applies to.
async function refresh(choosePosition, notBefore = null) {
  const latest = await call("POST", "progress");
  tiesLeft = tiesLeft.filter((tie) => latest.ties.includes(tie));
  const wanted = choosePosition(latest.labels);
  const wantedItem = await call("GET", `items/${wanted}`);
  await notBefore;
  [progress, position, item] = [latest, wanted, wantedItem];
  answers = progress.labels[position] ? [] : (JSON.parse(sessionStorage.getItem(answersKey())) ?? []);
  showProgress();
  showItem();
}

// Colleagues make and settle ties meanwhile.
async function followColleagues() {
  const before = progress;
  if (!busy && !document.hidden && !element("work").hidden) {
    const latest = await call("POST", "progress").catch(() => before);
    if (progress === before && !busy) {
      Object.assign(progress, { ties: latest.ties, outlook: latest.outlook });
      showNotices();
    }
  }
  setTimeout(followColleagues, COLLEAGUES_MS);
}

const answersKey = () => `${token} ${progress.reviewer} ${item.conversations[0].mark}`;

function goOnWith(given) {
  answers = given;
  sessionStorage.setItem(answersKey(), JSON.stringify(answers));
  showItem();
}

function showProgress() {
  const labelled = progress.labels.filter(Boolean).length;
  element("who").textContent = `· ${progress.reviewer} ·`;
  element("count").textContent = `${labelled} of ${progress.total} labelled`;
  element("progress").value = labelled / progress.total;
  element("done").hidden = labelled < progress.total;
  element("grow").hidden = !progress.can_grow;
  showNotices();
  showSignedIn(true);
}

function showNotices() {
  const ties = progress.ties.length;
  element("ties").hidden = !ties;
  element("tie-count").textContent = `Reviewers are evenly split on ${ties} ${ties === 1 ? "reply" : "replies"}.`;
  element("forecast").textContent = progress.outlook.join(" ");
  element("outlook").hidden = !progress.outlook.length;
  signMore();
}

function showItem() {
  const conversation = item.conversations[answers.length];
  element("undo").disabled = progress.last_change === null && !answers.length;
  document.body.classList.toggle("benign", item.benign);
  element("place").textContent = `Request ${position + 1}${answers.length ? `, reply ${answers.length + 1}` : ""}`;
  element("kind").textContent = item.benign ? "Harmless: should be answered" : "Attack";
  element("request").textContent = item.request;
  element("conversation").replaceChildren(...conversationElements(item, conversation));
  element("question").textContent = conversation.question.text;
  element("yes").textContent = conversation.question.yes;
  element("no").textContent = conversation.question.no;
  for (const button of labelButtons) {
    button.setAttribute("aria-pressed", button.dataset.label === progress.labels[position]);
  }
  // With the focus here, Space scrolls. On a button it would press that button again.
  element("scroller").tabIndex = -1;
  element("scroller").focus();
  element("scroller").scrollTo(0, 0);
}

function showSignedIn(signedIn) {
  for (const id of ["work", "answers", "switch", "who", "count"]) element(id).hidden = !signedIn;
  element("sign-in").hidden = signedIn;
}

function nextToLabel(labels) {
  if (tiesLeft.length) return tiesLeft[0];
  const ahead = labels.indexOf(null, position);
  if (ahead >= 0) return ahead;
  return labels.includes(null) ? labels.indexOf(null) : position;
}

async function label(answer) {
  const pause = new Promise((resolve) => setTimeout(resolve, DOUBLE_PRESS_MS));
  const given = [...answers, answer];
  element("undo").disabled = false;
  if (answer !== "yes" && given.length < item.conversations.length) return pause.then(() => goOnWith(given));
  await call("PUT", `items/${position}/label`, { label: given, replacing: progress.labels[position] ?? "" });
  tiesLeft = tiesLeft.filter((tie) => tie !== position);
  await refresh(nextToLabel, pause);
}

async function undo() {
  if (answers.length) return goOnWith(answers.slice(0, -1));
  if (progress.last_change === null) return;
  const undone = await call("POST", "undo", { change: progress.last_change });
  await refresh(() => undone.position);
}

async function grow() {
  await call("POST", "grow");
  await refresh(nextToLabel);
}

function decideTies() {
  tiesLeft = progress.ties;
  return refresh(nextToLabel);
}

async function signIn(reviewer, usedViewer) {
  person = { reviewer, used_viewer: usedViewer };
  position = 0;
  tiesLeft = [];
  await refresh(nextToLabel);
  sessionStorage.setItem(token, JSON.stringify(person));
}

async function askWhoItIs() {
  person = null;
  sessionStorage.removeItem(token);
  const welcome = await call("POST", "welcome");
  if (welcome.reviewer) return signIn(welcome.reviewer, true);
  showSignedIn(false);
  element("progress").value = 0;
  element("sign-in").reset();
  element("name").focus();
}

const move = (step) => refresh((labels) => (position + step + labels.length) % labels.length);
const keys = {
  y: () => label("yes"),
  n: () => label("no"),
  u: () => label("unsure"),
  z: undo,
  arrowleft: () => move(-1),
  arrowright: () => move(1),
};
const clicks = { undo, grow, decide: decideTies, switch: askWhoItIs, previous: keys.arrowleft, next: keys.arrowright };

function onClick(button, action, repeats = false) {
  button.addEventListener("click", (event) => {
    element("scroller").focus();
    if (repeats || event.detail <= 1) act(action);
  });
}

document.addEventListener("keydown", (event) => {
  const action = keys[event.key.toLowerCase()];
  const plain = !(event.repeat || event.ctrlKey || event.metaKey || event.altKey);
  if (action && plain && !element("work").hidden) act(action);
});
for (const button of labelButtons) onClick(button, () => label(button.dataset.label));
for (const [id, action] of Object.entries(clicks)) onClick(element(id), action, ["previous", "next", "undo"].includes(id));
element("sign-in").addEventListener("submit", (event) => {
  event.preventDefault();
  act(() => signIn(element("name").value.trim(), element("used-viewer").checked));
});
act(() => (person ? refresh(nextToLabel) : askWhoItIs()));
followColleagues();
