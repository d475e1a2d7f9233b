import { Files, Folder, Upload } from "lucide-react";
import { type ChangeEvent, useRef } from "react";
import { Menu, MenuItem } from "../../ui/Menu";
import { chosenFiles } from "./finding";
import { useImport } from "./useImport";

export function ImportMenu({ projectId }: { projectId: string }) {
  const start = useImport(projectId);
  const files = useRef<HTMLInputElement>(null);
  const folder = useRef<HTMLInputElement>(null);

  function onChoose({ target }: ChangeEvent<HTMLInputElement>) {
    start(() => chosenFiles(target.files!));
    target.value = "";
  }

  return (
    <>
      <Menu label="Import" icon={Upload}>
        <MenuItem icon={Files} onClick={() => files.current!.click()}>
          Files
        </MenuItem>
        <MenuItem icon={Folder} onClick={() => folder.current!.click()}>
          A folder
        </MenuItem>
      </Menu>
      <input ref={files} type="file" hidden multiple onChange={onChoose} />
      <input ref={folder} type="file" hidden onChange={onChoose} {...{ webkitdirectory: "" }} />
    </>
  );
}
