import {
  Activity,
  ChartLine,
  ClipboardCheck,
  Image,
  ListTree,
  type LucideIcon,
  Paperclip,
  TextQuote,
  X,
} from "lucide-react";
import { useState } from "react";
import { useRunHighlight } from "../charts/highlight";
import type { Tag } from "../state/tags";
import { IconButton } from "../ui/IconButton";

const ICONS: Partial<Record<Tag["kind"], LucideIcon>> = {
  ImageAttachment: Image,
  RunAttachment: Activity,
  PanelAttachment: ChartLine,
  TraceAttachment: ListTree,
  EvaluationAttachment: ClipboardCheck,
  ExampleAttachment: TextQuote,
};

interface Props {
  tags: Tag[];
  uploads?: number;
  onRemove?: (tag: Tag) => void;
}

export function Tags({ tags, uploads = 0, onRemove }: Props) {
  if (!tags.length && !uploads) return null;
  return (
    <ul className="tags" aria-label="Attachments">
      {tags.map((tag, index) => (
        <TagView key={index} tag={tag} onRemove={onRemove} />
      ))}
      {uploads > 0 && (
        <li className="tag">
          <span className="spinner" /> Uploading…
        </li>
      )}
    </ul>
  );
}

function TagView({ tag, onRemove }: { tag: Tag; onRemove: Props["onRemove"] }) {
  const highlight = useRunHighlight(tag.runId);
  const [brokenUrl, setBrokenUrl] = useState<string>(); // Most browsers cannot preview a phone's HEIC.
  const Icon = ICONS[tag.kind] ?? Paperclip;
  const url = tag.imageUrl !== brokenUrl && tag.imageUrl;
  return (
    <li className={url ? "tag picture" : "tag"} title={tag.label} {...highlight}>
      {url ? (
        <a href={url} target="_blank" rel="noreferrer">
          <img src={url} alt={tag.label} onError={() => setBrokenUrl(url)} />
        </a>
      ) : (
        <>
          <Icon /> <span className="clipped">{tag.label}</span>
        </>
      )}
      {onRemove && <IconButton icon={X} label={`Remove ${tag.label}`} onClick={() => onRemove(tag)} />}
    </li>
  );
}
