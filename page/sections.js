// The links to the sections. The address names the one that the reader last used, as `at`.

import { recall, remember } from "./address.js";
import { fill, html, scrollWindowTo } from "./dom.js";
import { revealFocus } from "./timeline.js";

export function scrollToSection() {
  const section = [...document.querySelectorAll("section")].find(({ id }) => id === recall("at"));
  if (section) scrollWindowTo(section);
  if (recall("at") === "focus") revealFocus();
}

/** @param {HTMLElement} section */
function sectionLink(section) {
  const link = html("a", { href: `#at=${section.id}` }, section.querySelector("h2")?.textContent);
  // In a notebook's frame, following the link would load the notebook.
  link.addEventListener("click", (event) => {
    event.preventDefault();
    remember({ at: section.id });
    scrollToSection();
  });
  return link;
}

export function buildSectionLinks() {
  const sections = [...document.querySelectorAll("section")].filter(({ hidden }) => !hidden);
  fill("sections", ...sections.map(sectionLink));
}
