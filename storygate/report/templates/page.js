const form = document.getElementById("filters");
if (form) {
  const list = document.getElementById("cases");
  const cases = [...list.children].map((element) => ({
    element,
    name: element.dataset.case.toLowerCase(),
    ranks: new Map(Object.entries(JSON.parse(element.dataset.ranks))),
  }));
  const axisRule = document.head.appendChild(document.createElement("style"));
  const { axis, case: search, shown } = form.elements;
  const ofAxis = () => `[data-axis="${CSS.escape(axis.value)}"]`;

  // Only open cases have their outputs sorted, so a filter costs the same however many samples there are.
  function sortOutputs(element) {
    for (const output of element.querySelectorAll("article")) {
      const score = output.querySelector(ofAxis())?.dataset.score ?? 0;
      output.style.order = Math.round(score * 100);
    }
  }

  function filter() {
    const wanted = search.value.trim().toLowerCase();
    for (const { element, name } of cases) {
      element.hidden = !name.includes(wanted) || (axis.value !== "" && !element.querySelector(ofAxis()));
    }
    shown.value = `${cases.filter(({ element }) => !element.hidden).length} of ${cases.length} cases`;
  }

  function chooseAxis() {
    const rank = ({ ranks }) => ranks.get(axis.value) ?? 99;
    axisRule.textContent = axis.value && `[data-axis]:not(${ofAxis()}) { display: none } .chip.same { display: inline-block }`;
    list.append(...cases.toSorted((a, b) => rank(a) - rank(b)).map(({ element }) => element));
    list.querySelectorAll("[open]").forEach(sortOutputs);
    filter();
  }

  axis.addEventListener("change", chooseAxis);
  search.addEventListener("input", filter);
  list.addEventListener("toggle", (event) => sortOutputs(event.target), true);
  form.addEventListener("submit", (event) => event.preventDefault());
  form.hidden = false;
  filter();
}
