import { ROOT } from "../shell/paths";
import { Refusal, refusalInBody } from "./errors";

export interface Uploaded {
  id: string;
  url: string;
  /** Only `/files` answers with one. It is the given name, made safe. */
  name?: string;
}

export interface UploadControls {
  signal: AbortSignal;
  onProgress: (fraction: number) => void;
}

/** A browser reads a refusal only once it has sent the whole file, so we ask first. */
async function checkRoom(token: string, file: File, signal: AbortSignal) {
  const headers = { Authorization: `Bearer ${token}` };
  const response = await fetch(`${ROOT}files?size=${file.size}`, { headers, signal });
  const refusal = response.ok ? null : refusalInBody(await response.text());
  if (refusal) throw refusal;
}

/** It uses `XMLHttpRequest`, because `fetch` tells nothing of an upload's progress. */
export async function postUpload(
  token: string,
  route: "images" | "files",
  file: File,
  { signal, onProgress }: UploadControls,
): Promise<Uploaded> {
  if (route === "files") await checkRoom(token, file, signal);
  const request = new XMLHttpRequest();
  request.open("POST", `${ROOT}${route}?name=${encodeURIComponent(file.name)}`);
  request.setRequestHeader("Authorization", `Bearer ${token}`);
  // The browser would state the file's own type, and the server takes `multipart/…` for a form.
  request.setRequestHeader("Content-Type", "application/octet-stream");
  request.upload.onprogress = ({ loaded, total }) => onProgress(total ? loaded / total : 0);
  return new Promise<string>((resolve, reject) => {
    signal.throwIfAborted();
    signal.addEventListener("abort", () => request.abort());
    request.onloadend = () => {
      const { status, responseText } = request;
      if (status === 200) return resolve(responseText);
      const cause = status
        ? `The upload failed (${status}).`
        : "The upload was cut off, or this is a folder. Check your connection and try again.";
      reject(refusalInBody(responseText) ?? new Refusal("HTTP", cause));
    };
    request.send(file);
  }).then((body) => JSON.parse(body) as Uploaded);
}
