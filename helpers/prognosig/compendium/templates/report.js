// Pages are written one at a time, so their neighbours are filled in from here.
const pages = {{ pages.items() | list | tojson }};
for (const nav of document.querySelectorAll("nav[data-page]")) {
  const at = pages.findIndex(([name]) => name === nav.dataset.page);
  for (const [rel, step, text] of [["prev", -1, "← Previous"], ["next", 1, "Next →"]]) {
    const page = pages[at + step];
    if (page) {
      const href = encodeURIComponent(page[0]) + ".html";
      const link = nav.querySelector(`[rel=${rel}]`);
      Object.assign(link, { href, title: page[1], textContent: text, hidden: false });
    }
  }
}

const filters = [...document.querySelectorAll("#filters select")];
function filter() {
  for (const claim of document.querySelectorAll(".claim")) {
    claim.hidden = filters.some(one => one.value && one.value !== claim.dataset[one.name]);
  }
  const [shown, repeats] = ["", "[data-repeat]"].map(
    only => document.querySelectorAll(`.claim${only}:not([hidden])`).length);
  document.querySelector("#shown").textContent =
    `${shown - repeats} shown` + (repeats ? `, and ${repeats} printed a second time` : "");
}
for (const one of filters) one.addEventListener("change", filter);
if (filters.length) filter();
