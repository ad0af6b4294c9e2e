// Filters the cases, and keeps the view in the address: #axis=calm&find=fo&case=fox, with one `case` for each open one.
const form = document.getElementById("filters");
if (form) {
  const list = document.getElementById("cases");
  const { axis, find, shown } = form.elements;
  const cases = [...list.children];
  const visible = () => [...list.children].filter((element) => !element.hidden);

  // The report lists each element's place, and each chip's choices, for every choice of the axis filter.
  const place = (element) => JSON.parse(element.dataset.places)[axis.selectedIndex];

  function inOrder(elements) {
    const keyed = [...elements].map((element) => ({ element, place: place(element), column: element.dataset.column ?? 0 }));
    return keyed.sort((a, b) => a.place - b.place || a.column - b.column).map(({ element }) => element);
  }

  // Only a case that opens has its outputs arranged, so a filter costs the same however many samples there are.
  function arrangeOutputs(element) {
    const name = axis.value || element.dataset.mainAxis;
    if (name === (element.dataset.arrangedBy ?? element.dataset.mainAxis)) return;
    element.dataset.arrangedBy = name;
    const [first, others] = element.querySelectorAll(".outputs");
    for (const output of inOrder(element.querySelectorAll("article"))) {
      const grade = output.querySelector(`[data-axis="${CSS.escape(name)}"]`);
      output.querySelector(".grade").replaceChildren(...(grade?.cloneNode(true).childNodes ?? []));
      (place(output) === 0 ? first : others).append(output);
    }
  }

  let appliedChoice = 0;
  function applyFilters() {
    if (appliedChoice !== axis.selectedIndex) {
      appliedChoice = axis.selectedIndex;
      for (const chip of list.querySelectorAll(".chip")) {
        chip.hidden = !JSON.parse(chip.dataset.choices).includes(appliedChoice);
      }
      for (const element of inOrder(cases)) list.append(element);
    }
    const wanted = find.value.trim().toLowerCase();
    for (const element of cases) element.hidden = !element.dataset.case.toLowerCase().includes(wanted);
    shown.value = `${visible().length} of ${cases.length} cases`;
  }

  function openOnly(wanted) {
    for (const element of cases) element.open = wanted.includes(element);
    wanted.forEach(arrangeOutputs);
  }

  const scrollToList = () => document.getElementById("outputs").scrollIntoView();

  function writeAddress() {
    const view = new URLSearchParams();
    if (axis.value) view.set("axis", axis.value);
    if (find.value) view.set("find", find.value);
    const open = visible().filter((element) => element.open);
    for (const element of open) view.append("case", element.dataset.case);
    if (!open.length) view.set("case", "");
    history.replaceState(null, "", `#${view}`);
  }

  function readAddress() {
    const view = new URLSearchParams(location.hash.slice(1));
    axis.selectedIndex = Math.max(0, [...axis.options].findIndex(({ value }) => value === view.get("axis")));
    find.value = view.get("find") ?? "";
    applyFilters();
    const named = visible().filter((element) => view.getAll("case").includes(element.dataset.case));
    openOnly(view.has("case") ? named : visible().slice(0, 1));
    if (named.length) {
      named[0].scrollIntoView();
      named[0].querySelector("summary").focus({ preventScroll: true });
    } else if (location.hash) {
      scrollToList();
    }
  }

  function onFilter() {
    applyFilters();
    openOnly(visible().slice(0, 1));
    scrollToList();
    writeAddress();
  }

  axis.addEventListener("change", onFilter);
  find.addEventListener("input", onFilter);
  form.addEventListener("submit", (event) => event.preventDefault());
  addEventListener("hashchange", readAddress);
  for (const element of cases) {
    element.addEventListener("toggle", () => element.open && arrangeOutputs(element));
    // A click, which the keyboard also makes, and not a toggle: merely loading the page must leave its address alone.
    element.querySelector("summary").addEventListener("click", () => setTimeout(writeAddress));
  }
  form.hidden = false;
  readAddress();
}
