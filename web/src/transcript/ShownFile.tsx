import type { ItemOf } from "antiphon-client";
import { Download, File } from "lucide-react";
import { useState } from "react";
import { formatBytes } from "../ui/format";

/** An SVG goes through `<img>` like any image, because there none of its scripts run. */
export function ShownFile({ file: { name, mediaType, size, url } }: { file: ItemOf<"FileItem"> }) {
  const [brokenUrl, setBrokenUrl] = useState<string>();
  const isPicture = mediaType.startsWith("image/") && url !== brokenUrl;
  return (
    <figure className="card shown-file" aria-label={name}>
      {isPicture && <img src={url} alt={name} onError={() => setBrokenUrl(url)} />}
      <figcaption>
        {!isPicture && <File />}
        <strong className="clipped">{name}</strong>
        <small className="grow">{formatBytes(size)}</small>
        <a className="button quiet" href={url} download aria-label={`Download ${name}`}>
          <Download /> Download
        </a>
      </figcaption>
    </figure>
  );
}
