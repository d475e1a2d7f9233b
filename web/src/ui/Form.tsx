import { type ReactNode, useId, useState } from "react";
import { inWords } from "../api/errors";

export interface Values {
  text: (name: string) => string;
  list: (name: string) => string[];
}

interface Props {
  submit: string;
  isDestructive?: boolean;
  onSubmit: (values: Values) => Promise<unknown>;
  onCancel?: () => void;
  className?: string;
  children?: ReactNode;
}

/** A form of uncontrolled fields. If `onSubmit` is refused, it says why and keeps what was typed. */
export function Form({ submit, isDestructive, onSubmit, onCancel, className = "", children }: Props) {
  const [isBusy, setBusy] = useState(false);
  const [error, setError] = useState<unknown>();

  async function run(data: FormData) {
    const list = (name: string) => data.getAll(name) as string[];
    setBusy(true);
    setError(undefined);
    await onSubmit({ list, text: (name) => list(name)[0] ?? "" }).catch(setError);
    setBusy(false);
  }

  return (
    <form
      className={`form ${className}`}
      onSubmit={(event) => {
        event.preventDefault();
        if (!isBusy) void run(new FormData(event.currentTarget));
      }}
    >
      {children}
      <div className="buttons">
        {onCancel && (
          <button type="button" className="button" onClick={onCancel} data-autofocus={isDestructive}>
            Cancel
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
