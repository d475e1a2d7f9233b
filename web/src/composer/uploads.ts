import { type ChangeEvent, type ClipboardEvent, useEffect, useEffectEvent, useState } from "react";
import { type Api, newKey } from "../api/api";
import { inWords, refusalOf } from "../api/errors";
import type { UploadControls } from "../api/uploads";
import { useSession } from "../state/context";
import type { Draft } from "../state/draft";
import type { Tag } from "../state/tags";

export interface Upload {
  key: string;
  draft: Draft;
  name: string;
  fraction: number;
  cancel: () => void;
}

/** Adds files to the draft: chosen, pasted, or dropped anywhere on the page. The server judges each one. */
export function useUploads(draft: Draft) {
  const { api, toasts } = useSession();
  const [uploads, setUploads] = useState<Upload[]>([]);
  const [isDropping, setDropping] = useState(false);

  /** Lists the file at once, and gives the function that sends it. */
  function announce(file: File) {
    const key = newKey();
    const cancelling = new AbortController();
    const { signal } = cancelling;
    const forget = () => setUploads((all) => all.filter((each) => each.key !== key));
    const onProgress = (fraction: number) =>
      setUploads((all) => all.map((each) => (each.key === key ? { ...each, fraction } : each)));
    signal.addEventListener("abort", forget);
    setUploads((all) => [
      ...all,
      { key, draft, name: file.name, fraction: 0, cancel: () => cancelling.abort() },
    ]);

    return async () => {
      try {
        draft.addTag({ key, ...(await upload(api, file, { signal, onProgress })) });
      } catch (error) {
        if (!signal.aborted)
          toasts.show({ title: `${file.name} was not added.`, detail: inWords(error), isError: true });
      }
      forget();
    };
  }

  async function add(files: File[]) {
    for (const send of files.map(announce)) await send();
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
    underWay: uploads.filter((each) => each.draft === draft),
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

const looksLikePicture = ({ type, name }: File) =>
  /^image\/(png|jpeg|webp|gif|hei[cf])$/.test(type) || /\.hei[cf]$/i.test(name);

async function upload(api: Api, file: File, controls: UploadControls): Promise<Omit<Tag, "key">> {
  if (looksLikePicture(file)) {
    try {
      const { id: imageId, url: imageUrl } = await api.upload("images", file, controls);
      return { kind: "ImageAttachment", label: file.name, input: { imageId }, imageUrl };
    } catch (error) {
      // A picture that is too large or broken for a model's eyes can still be worked on as a file.
      if (!["INVALID", "LIMIT_REACHED", "REQUEST_TOO_LARGE"].includes(refusalOf(error)?.code ?? ""))
        throw error;
    }
  }
  const { id: fileId, url, name = file.name } = await api.upload("files", file, controls);
  return { kind: "FileAttachment", label: name, input: { fileId }, file: { url, size: file.size } };
}
