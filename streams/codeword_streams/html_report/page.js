"use strict";
// To prevent XSS, post content is inserted only as text nodes.

const PAGE_SIZE = 100;
const MAX_FACET_VALUES = 8;
const SCROLL_MARGIN_PIXELS = 100;
const FACET_TITLES = { category: "Categories", meaning: "Meanings", term: "Terms", source: "Sources" };

const getElement = (id) => document.getElementById(id);
const formatCount = (count) => count.toLocaleString("en");
const filters = getElement("filters").elements;

const posts = getElement("data").textContent.trim().split("\n").map((line) => JSON.parse(line));
const scanSummary = posts.pop();
for (const { result } of posts) for (const candidate of result.flags) candidate.source = result.source;
const allCandidates = posts.flatMap(({ result }) => result.flags);
const flags = allCandidates.filter((candidate) => candidate.flagged);
let matchingPosts = [];

function createElement(tag, ...children) {
  const element = document.createElement(tag);
  for (const child of children) element.append(child);
  return element;
}

// Return [value, count] pairs for `facet` of `candidates`, in descending order of count.
function countFacetValues(candidates, facet) {
  const groups = Map.groupBy(
    candidates.filter((candidate) => candidate[facet] !== null),
    (candidate) => candidate[facet],
  );
  return [...groups].map(([value, group]) => [value, group.length]).sort((a, b) => b[1] - a[1]);
}

function renderSummary() {
  const flaggedPostCount = posts.filter(({ result }) => result.flags.some((candidate) => candidate.flagged)).length;
  getElement("summary").textContent =
    `Posts scanned: ${formatCount(scanSummary.post_count)}. Posts flagged: ${formatCount(flaggedPostCount)}. ` +
    `Flags: ${formatCount(flags.length)}. Model: ${scanSummary.model}.` +
    (scanSummary.is_complete ? "" : " The scan was interrupted before the end of its input.");
  for (const [facet, title] of Object.entries(FACET_TITLES)) {
    const topValues = countFacetValues(flags, facet)
      .slice(0, MAX_FACET_VALUES)
      .map(([value, count]) => `${value} (${formatCount(count)})`);
    if (topValues.length) {
      getElement("facet-counts").append(createElement("dt", title), createElement("dd", topValues.join(", ")));
    }
    filters[facet].append(new Option("all", ""));
    for (const [value] of countFacetValues(allCandidates, facet)) filters[facet].append(new Option(value, value));
  }
  getElement("literal-filter").hidden = flags.length === allCandidates.length;
}

function matchesFilters(candidate) {
  return (
    (candidate.flagged || filters.literal.checked) &&
    candidate.score >= Number(filters.score.value) &&
    Object.keys(FACET_TITLES).every((facet) => ["", candidate[facet]].includes(filters[facet].value))
  );
}

function createHighlight(candidate, text) {
  const mark = createElement("mark", text);
  mark.dataset.category = candidate.category;
  mark.classList.toggle("literal", !candidate.flagged);
  return mark;
}

function createPostArticle({ text, result, visibleCandidates }) {
  const codePoints = Array.from(text); // offsets count code points, not UTF-16 code units
  const sliceText = (start, end) => codePoints.slice(start, end).join("");
  const body = createElement("p");
  const predictionList = createElement("ul");
  body.dir = "auto";
  let offset = 0;
  for (const candidate of visibleCandidates) {
    const start = Math.max(offset, candidate.start);
    body.append(sliceText(offset, start), createHighlight(candidate, sliceText(start, candidate.end)));
    offset = candidate.end;
    const sense = candidate.flagged ? [candidate.category, candidate.meaning].filter(Boolean).join(": ") : "literal";
    predictionList.append(
      createElement("li", createHighlight(candidate, candidate.term), ` ${sense}, ${candidate.score.toFixed(2)}`));
  }
  body.append(sliceText(offset));
  if (result.flags_omitted) predictionList.append(createElement("li", `and ${formatCount(result.flags_omitted)} more`));
  const metadata = [result.source, result.id, result.created_at].filter(Boolean).join(" · ");
  return createElement("article", createElement("header", metadata), body, predictionList);
}

function renderNextPage() {
  const postList = getElement("posts");
  const renderedCount = postList.children.length;
  const articles = matchingPosts.slice(renderedCount, renderedCount + PAGE_SIZE).map(createPostArticle);
  postList.append(...articles);
  // A long post has its own scrollbar, so scroll it to the first highlight.
  for (const article of articles) {
    article.querySelector("p").scrollTop = article.querySelector("mark").offsetTop - SCROLL_MARGIN_PIXELS;
  }
  getElement("show-more").hidden = postList.children.length === matchingPosts.length;
}

function applyFilters() {
  const query = filters.search.value.toLowerCase();
  const matchesQuery = (text) => !query || text.toLowerCase().includes(query);
  const getMaxScore = (post) => Math.max(...post.visibleCandidates.map((candidate) => candidate.score));
  matchingPosts = posts
    .filter((post) => matchesQuery(post.text) || matchesQuery(post.result.id))
    .map((post) => ({ ...post, visibleCandidates: post.result.flags.filter(matchesFilters) }))
    .filter((post) => post.visibleCandidates.length);
  if (filters.order.value === "score") matchingPosts.sort((a, b) => getMaxScore(b) - getMaxScore(a));
  getElement("match-count").textContent = `Matching posts: ${formatCount(matchingPosts.length)}`;
  getElement("posts").replaceChildren();
  renderNextPage();
}

getElement("filters").addEventListener("input", applyFilters);
getElement("filters").addEventListener("submit", (event) => event.preventDefault());
getElement("show-more").addEventListener("click", renderNextPage);
renderSummary();
applyFilters();
