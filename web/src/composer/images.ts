import { type ChangeEvent, type ClipboardEvent, useEffect, useEffectEvent, useState } from "react";
import { newKey } from "../api/api";
import { inWords } from "../api/errors";
import { useSession } from "../state/context";
import type { Draft } from "../state/draft";

/** Adds images to the draft: chosen, pasted, or dropped anywhere on the page. The server judges each file. */
export function useImages(draft: Draft) {
  const { api, toasts } = useSession();
  const [uploads, setUploads] = useState(0);
  const [isDropping, setDropping] = useState(false);

  async function add(files: File[]) {
    setUploads((count) => count + files.length);
    for (const file of files) {
      try {
        const input = { imageId: await api.uploadImage(file) };
        draft.addTag({
          key: newKey(),
          kind: "ImageAttachment",
          label: file.name,
          input,
          imageUrl: URL.createObjectURL(file),
        });
      } catch (error) {
        toasts.show({ title: `${file.name} was not added.`, detail: inWords(error), isError: true });
      }
      setUploads((count) => count - 1);
    }
  }

  const onDrag = useEffectEvent((event: DragEvent) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    setDropping(event.type === "dragover");
    if (event.type === "drop") void add([...event.dataTransfer.files]);
  });

  useEffect(() => {
    const listening = new AbortController();
    for (const type of ["dragover", "dragleave", "drop"] as const)
      addEventListener(type, (event) => onDrag(event), listening);
    return () => listening.abort();
  }, []);

  return {
    uploads,
    isDropping,
    onChoose: ({ target }: ChangeEvent<HTMLInputElement>) => {
      void add([...(target.files ?? [])]);
      target.value = "";
    },
    onPaste: (event: ClipboardEvent) => {
      // Cells copied from a spreadsheet come with a picture of themselves. The text is what was meant.
      const { files, types } = event.clipboardData;
      if (!files.length || (types.includes("text/plain") && types.includes("text/html"))) return;
      event.preventDefault();
      void add([...files]);
    },
  };
}
