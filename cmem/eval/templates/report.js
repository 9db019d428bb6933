const form = document.querySelector("form");
const cases = [...document.querySelectorAll(".case")].map((node) => ({ node, text: node.textContent.toLowerCase() }));

function filter() {
  const { search, ...chosen } = Object.fromEntries(new FormData(form));
  for (const { node, text } of cases) {
    const labelled = Object.entries(chosen).every(([name, value]) => !value || node.dataset[name] === value);
    node.hidden = !labelled || !text.includes(search.toLowerCase());
  }
  form.elements.shown.value = `${cases.filter(({ node }) => !node.hidden).length} of ${cases.length}`;
}

form.addEventListener("input", filter);
form.addEventListener("submit", (event) => event.preventDefault());
filter();
