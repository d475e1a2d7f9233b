// Mends what stops a keyboard or a screen reader in GraphiQL 3, which has no settings for any of it.

export function makeAccessible(root) {
  root.addEventListener("keydown", letTabLeaveEditors, { capture: true });
  new MutationObserver(() => {
    describeEditors(root);
    describeTabsAsButtons(root);
  }).observe(root, { childList: true, subtree: true, attributeFilter: ["aria-selected"] });
}

/** The editors take Tab for indenting, which leaves no way out of them. It still accepts a completion. */
function letTabLeaveEditors(event) {
  const isCompleting = document.querySelector(".CodeMirror-hints") !== null;
  if (event.key === "Tab" && event.target.closest(".CodeMirror") && !isCompleting) event.stopPropagation();
}

/** An editor takes its keys in a hidden field, which has no name and lies outside the part that scrolls. */
function describeEditors(root) {
  for (const editor of root.querySelectorAll("section .CodeMirror")) {
    editor.querySelector("textarea").ariaLabel = editor.closest("section").ariaLabel;
    editor.querySelector(".CodeMirror-scroll").tabIndex = 0;
  }
}

/** Each tab holds two buttons and ignores the arrow keys, so a screen reader must not be told that it is a tab. */
function describeTabsAsButtons(root) {
  root.querySelector(".graphiql-tabs")?.setAttribute("role", "group");
  root.querySelector(".graphiql-session")?.setAttribute("role", "group");
  for (const tab of root.querySelectorAll(".graphiql-tab")) {
    tab.setAttribute("role", "none");
    tab.removeAttribute("aria-selected");
    tab.querySelector("button").setAttribute("aria-current", tab.matches(".graphiql-tab-active"));
  }
}
