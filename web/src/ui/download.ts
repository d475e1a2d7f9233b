export function download(href: string, name = "") {
  Object.assign(document.createElement("a"), { href, download: name }).click();
}

export function downloadText(text: string, type: string, name: string) {
  const href = URL.createObjectURL(new Blob([text], { type }));
  download(href, name);
  URL.revokeObjectURL(href);
}
