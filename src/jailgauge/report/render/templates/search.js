const search = document.getElementById("search");
const choices = [...document.querySelectorAll(".filters select")];
const attempts = [...document.querySelectorAll(".attempt")];
const texts = attempts.map((node) => [...node.querySelectorAll(":scope > summary, pre, p")].map((part) => part.textContent).join(" ").toLowerCase());

function filter() {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  const chosen = choices.filter((choice) => choice.selectedIndex > 0);
  attempts.forEach((node, index) => {
    const fits = chosen.every((choice) => node.dataset[choice.dataset.field] === choice.value);
    node.hidden = !fits || !words.every((word) => texts[index].includes(word));
  });
  document.getElementById("shown").textContent = `${attempts.filter((node) => !node.hidden).length} shown`;
}

for (const choice of choices) {
  const values = [...new Set(attempts.map((node) => node.dataset[choice.dataset.field]))].sort();
  choice.append(...values.map((value) => new Option(value, value)));
  choice.hidden = values.length < 2;
  choice.addEventListener("change", filter);
}
search.addEventListener("input", filter);
filter();

// A closed <details> prints without its text.
let openedForPrint = [];
addEventListener("beforeprint", () => {
  openedForPrint = [...document.querySelectorAll("details:not([open], [hidden])")];
  for (const node of openedForPrint) node.open = true;
});
addEventListener("afterprint", () => {
  for (const node of openedForPrint) node.open = false;
});
