const inText = (value: unknown) => (typeof value === "string" ? value : JSON.stringify(value));

/** Names with their values, which may be any JSON. Those with no value are left out. */
export function Facts({ entries }: { entries: [string, unknown][] }) {
  return (
    <dl className="facts">
      {entries
        .filter(([, value]) => value != null)
        .map(([name, value], index) => (
          <div key={index}>
            <dt>{name}</dt>
            <dd>{inText(value)}</dd>
          </div>
        ))}
    </dl>
  );
}
