const editor = acquireVsCodeApi();

for (const node of document.querySelectorAll("button[data-uid]")) {
  node.addEventListener("click", () => editor.postMessage(node.dataset.uid));
}
