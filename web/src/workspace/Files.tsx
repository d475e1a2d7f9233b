import { skipToken, useQuery } from "@apollo/client/react";
import { CornerLeftUp, File, Folder, FolderOpen } from "lucide-react";
import { useState } from "react";
import { FilesDocument } from "../generated/graphql";
import { useThread } from "../state/context";
import { Empty } from "../ui/Empty";
import { Problem } from "../ui/Form";
import { formatBytes } from "../ui/format";
import { useAfterTools } from "./useAfterTools";

export function Files() {
  const { id } = useThread();
  const [directory, setDirectory] = useState("");
  const { data, error, loading, refetch } = useQuery(
    FilesDocument,
    id ? { variables: { id, directory }, fetchPolicy: "no-cache" } : skipToken,
  );
  useAfterTools(refetch);
  const files = data?.conversation?.files ?? [];

  if (error) return <Problem error={error} />;
  if (!files.length && !directory && !loading)
    return (
      <Empty icon={FolderOpen}>Files that the agent makes in this conversation will be listed here.</Empty>
    );
  return (
    <ul className="files">
      {directory && (
        <li>
          <button
            aria-label={`Leave ${directory}`}
            onClick={() => setDirectory(directory.replace(/\/?[^/]+$/, ""))}
          >
            <CornerLeftUp /> <strong className="clipped">{directory}</strong>
          </button>
        </li>
      )}
      {files.map(({ name, path, size, url }) => (
        <li key={path}>
          {url ? (
            <a href={url} download>
              <File /> <span className="grow clipped">{name}</span> <small>{formatBytes(size)}</small>
            </a>
          ) : (
            <button onClick={() => setDirectory(path)}>
              <Folder /> <span className="clipped">{name}</span>
            </button>
          )}
        </li>
      ))}
    </ul>
  );
}
