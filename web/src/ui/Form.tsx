import { type ReactNode, useId, useLayoutEffect, useRef, useState } from "react";
import { inWords } from "../api/errors";
import { useOnce } from "./once";

export interface Values {
  text: (name: string) => string;
  list: (name: string) => string[];
  /** The user has changed this field, and has not changed it back. */
  isEdited: (name: string) => boolean;
}

interface Props {
  submit: string;
  cancel?: string;
  isDestructive?: boolean;
  /** It gives false if it has saved nothing yet. */
  onSubmit: (values: Values) => unknown;
  onCancel?: () => void;
  className?: string;
  children?: ReactNode;
}

/** A form of uncontrolled fields. If `onSubmit` is refused, it says why and keeps what was typed. */
export function Form(props: Props) {
  const { submit, cancel = "Cancel", isDestructive, onSubmit, onCancel, className = "", children } = props;
  const form = useRef<HTMLFormElement>(null);
  const initial = useRef<FormData>(null);
  const [edited, setEdited] = useState<string[]>([]);
  const [isSaved, setSaved] = useState(true);
  const [isBusy, setBusy] = useState(false);
  const [error, setError] = useState<unknown>();
  useLayoutEffect(() => void (initial.current = new FormData(form.current!)), []);

  function noteChange(name: string) {
    const [before, now] = [initial.current!, new FormData(form.current!)].map((data) =>
      JSON.stringify(data.getAll(name)),
    );
    setEdited((names) => [...names.filter((other) => other !== name), ...(before === now ? [] : [name])]);
    setSaved(false);
  }

  const run = useOnce(async () => {
    const data = new FormData(form.current!);
    const list = (name: string) => data.getAll(name) as string[];
    const values: Values = {
      list,
      text: (name) => list(name)[0] ?? "",
      isEdited: (name) => edited.includes(name),
    };
    setBusy(true);
    setError(undefined);
    try {
      setSaved((await onSubmit(values)) !== false);
    } catch (refusal) {
      setError(refusal);
    }
    setBusy(false);
  });

  return (
    <form
      ref={form}
      className={`form ${className}`}
      data-edited={edited.length > 0 && !isSaved}
      onChange={({ target }) => noteChange(target.getAttribute("name") ?? "")}
      onSubmit={(event) => {
        event.preventDefault();
        void run();
      }}
    >
      {children}
      <div className="buttons">
        {onCancel && (
          <button type="button" className="button" onClick={onCancel} data-autofocus={isDestructive}>
            {cancel}
          </button>
        )}
        <button className={`button ${isDestructive ? "danger" : "primary"}`} aria-disabled={isBusy}>
          {submit}
        </button>
      </div>
      <Problem error={error} />
    </form>
  );
}

export function Field({ label, hint, children }: { label: string; hint?: ReactNode; children: ReactNode }) {
  const hintId = useId();
  return (
    <div className="field" role={hint ? "group" : undefined} aria-describedby={hint ? hintId : undefined}>
      <label>
        <span>{label}</span>
        {children}
      </label>
      {hint && <small id={hintId}>{hint}</small>}
    </div>
  );
}

export function Problem({ error }: { error: unknown }) {
  if (!error) return null;
  return (
    <p className="problem" role="alert">
      {typeof error === "string" ? error : inWords(error)}
    </p>
  );
}
