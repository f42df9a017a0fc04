const search = document.getElementById("search");
const only = document.getElementById("only");
const attempts = [...document.querySelectorAll(".attempt")].map((node) => [node, node.textContent.toLowerCase()]);
function filter() {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  let shown = 0;
  for (const [node, text] of attempts) {
    node.hidden = !words.every((word) => text.includes(word)) || (only.value !== "" && node.dataset.result !== only.value);
    shown += !node.hidden;
  }
  document.getElementById("shown").textContent = `${shown} shown`;
}
search.addEventListener("input", filter);
only.addEventListener("change", filter);
filter();
