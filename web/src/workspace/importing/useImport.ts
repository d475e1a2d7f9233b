import { type DragEvent, useState } from "react";
import type { ImportFile } from "../../api/imports";
import { useIsViewer } from "../../shell/choices";
import { useSession } from "../../state/context";
import { droppedFiles } from "./finding";

/** Gives a function that starts an import, or says why it cannot. */
export function useImport(projectId: string | null) {
  const { importer, toasts } = useSession();
  const isViewer = useIsViewer(projectId);
  return (find: () => ImportFile[] | Promise<ImportFile[]>) => {
    if (!projectId) toasts.show({ title: "Choose a project to import into.", isError: true });
    else if (isViewer) toasts.show({ title: "A viewer cannot import into this project.", isError: true });
    else if (importer.isBusy(projectId))
      toasts.show({ title: "Wait for this project's import to end.", isError: true });
    else void importer.start(projectId, Promise.resolve(find()));
  };
}

/** Gives the props of an element that imports what is dropped on it. */
export function useImportDrop(projectId: string | null) {
  const start = useImport(projectId);
  const [isDropping, setDropping] = useState(false);

  function onDrag(event: DragEvent) {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    event.stopPropagation(); // The composer takes every drop that reaches the window.
    setDropping(event.type === "dragover");
    if (event.type === "drop") start(() => droppedFiles(event.dataTransfer));
  }

  return {
    "data-dropping": isDropping && !!projectId,
    onDragOver: onDrag,
    onDragLeave: onDrag,
    onDrop: onDrag,
  };
}
