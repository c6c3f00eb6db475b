// To prevent XSS, post text is inserted only as text nodes, by `append` and `replaceChildren`.

const getElement = (id) => document.getElementById(id);
const pendingItems = [];
const previousItems = []; // a stack of the reviewed and skipped items
const skippedItemKeys = new Set();
let categories = {};
let shortcuts = {};
let isBusy = false;

function createElement(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

async function fetchJson(path, body) {
  const headers = { "Content-Type": "application/json" };
  if (sessionStorage.token) headers.Authorization = `Bearer ${sessionStorage.token}`;
  const method = body ? "POST" : "GET";
  const response = await fetch(`review/${path}`, {
    method, headers, body: body && JSON.stringify(body), cache: "no-store",
  });
  getElement("login").hidden = response.status !== 401;
  if (response.status === 401) throw new Error("This server requires a valid token.");
  const content = await response.json();
  if (!response.ok) throw new Error(content.detail);
  return content;
}

// Ignore `action` while another is running, so that a key press applies only to the displayed item.
async function runAction(action) {
  if (isBusy) return;
  isBusy = true;
  getElement("error").hidden = true;
  try {
    await action();
  } catch (error) {
    Object.assign(getElement("error"), { hidden: false, textContent: error.message });
  } finally {
    isBusy = false;
  }
}

const formatSense = (category, meaning) => (meaning ? `${category}: ${meaning}` : category);
const getItemKey = ({ label }) => JSON.stringify([label.text, label.start]);
const renderVerdictCount = (count) => getElement("verdict-count").replaceChildren(`Verdicts: ${count}.`);

function populateSenseSelect(select, selectedCategory, selectedMeaning) {
  const createOption = (category, meaning) => {
    const selected = category === selectedCategory && meaning === selectedMeaning;
    return createElement("option", { sense: { category, meaning }, selected }, meaning ?? `any ${category}`);
  };
  select.replaceChildren(...Object.entries(categories).map(([category, meanings]) =>
    createElement("optgroup", { label: category },
      ...[null, ...meanings.toSorted()].map((meaning) => createOption(category, meaning)))));
  return select;
}

function createShortcutButton(key, title, action) {
  const button = createElement("button", { onclick: () => runAction(action) }, createElement("kbd", {}, key), ` ${title}`);
  shortcuts[key] = () => button.click();
  return button;
}

function renderCurrentItem() {
  const [item] = pendingItems;
  shortcuts = {};
  getElement("item").hidden = !item;
  getElement("empty-queue").hidden = Boolean(item);
  getElement("navigation").replaceChildren(
    item ? createShortcutButton("s", "Skip", skipItem) : createShortcutButton("r", "Reload queue", reloadQueue),
    ...(previousItems.length ? [createShortcutButton("b", "Back", showPreviousItem)] : []),
  );
  if (!item) return;

  const { text, start, end, source, post, coded, category, meaning = null } = item.label;
  const codePoints = [...text]; // offsets count code points, not UTF-16 code units
  const sliceText = (from, to) => codePoints.slice(from, to).join("");
  const mark = createElement("mark", {}, sliceText(start, end));
  mark.dataset.category = category;
  getElement("context").replaceChildren(sliceText(0, start), mark, sliceText(end));
  getElement("post-metadata").replaceChildren([source, post].filter(Boolean).join(" · "));
  getElement("prediction").replaceChildren(`${coded ? "Flagged" : "Not flagged"}, with a score of ${item.score.toFixed(2)}.`);
  getElement("verdict-buttons").replaceChildren(
    createShortcutButton("y", `Coded (${formatSense(category, meaning)})`, () => submitVerdict({ coded: true })),
    createShortcutButton("n", "Literal", () => submitVerdict({ coded: false })),
    ...item.meanings.map((topMeaning, index) =>
      createShortcutButton(`${index + 1}`, topMeaning, () => submitVerdict({ coded: true, meaning: topMeaning }))),
  );
  shortcuts.m = () => getElement("meaning").focus();
  populateSenseSelect(getElement("meaning"), category, meaning);
}

async function fetchItems() {
  try {
    const queuePage = await fetchJson(`queue?skipped_count=${skippedItemKeys.size}`);
    pendingItems.push(...queuePage.items.filter((item) => !skippedItemKeys.has(getItemKey(item))));
    renderVerdictCount(queuePage.verdict_count);
  } finally {
    renderCurrentItem();
  }
}

async function showNextItem() {
  previousItems.push(pendingItems.shift());
  await (pendingItems.length ? renderCurrentItem() : fetchItems());
}

function showPreviousItem() {
  pendingItems.unshift(previousItems.pop());
  renderCurrentItem();
}

async function submitVerdict(overrides) {
  renderVerdictCount(await fetchJson("verdicts", { ...pendingItems[0].label, ...overrides }));
  await showNextItem();
}

async function skipItem() {
  skippedItemKeys.add(getItemKey(pendingItems[0]));
  await showNextItem();
}

async function reloadQueue() {
  skippedItemKeys.clear();
  await fetchItems();
}

function createTermCard({ term, score, count, category, meaning, examples }, isAccepted) {
  const select = populateSenseSelect(createElement("select", { ariaLabel: `Meaning of ${term}` }), category, meaning);
  const button = createElement("button", {}, "Accept");
  const markAccepted = () => {
    button.textContent = "In the lexicon";
    button.disabled = select.disabled = true;
  };
  button.onclick = () => runAction(async () => {
    await fetchJson("terms", { term, ...select.selectedOptions[0].sense });
    markAccepted();
  });
  if (isAccepted) markAccepted();
  return createElement("article", {},
    createElement("h3", {}, term),
    createElement("span", { className: "muted" }, `${count} occurrences, score ${score.toFixed(2)}`),
    createElement("ul", {}, ...examples.map((example) => createElement("li", {}, example))),
    createElement("div", { className: "actions" }, select, button));
}

async function loadPage() {
  const suggestedTerms = await fetchJson("terms");
  const { suggestions, accepted_terms: acceptedTerms } = suggestedTerms;
  categories = suggestedTerms.categories;
  document.querySelector("main").hidden = false;
  getElement("no-terms").hidden = suggestions.length > 0;
  getElement("terms").replaceChildren(
    ...suggestions.map((suggestion) => createTermCard(suggestion, acceptedTerms.includes(suggestion.term))));
  pendingItems.length = 0;
  await fetchItems();
}

getElement("login").onsubmit = (event) => {
  event.preventDefault();
  sessionStorage.token = getElement("token").value.trim();
  runAction(loadPage);
};

getElement("correction").onsubmit = (event) => {
  event.preventDefault();
  document.activeElement.blur();
  runAction(() => submitVerdict({ coded: true, ...getElement("meaning").selectedOptions[0].sense }));
};

document.onkeydown = (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  const isTyping = event.target.matches("input, select");
  if (event.target === getElement("meaning") && event.key === "Enter") getElement("correction").requestSubmit();
  else if (isTyping && event.key === "Escape") event.target.blur();
  else if (!isTyping && Object.hasOwn(shortcuts, event.key.toLowerCase())) shortcuts[event.key.toLowerCase()]();
  else return;
  event.preventDefault();
};

runAction(loadPage);
