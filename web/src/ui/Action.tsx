import type { ComponentProps } from "react";
import { useOnce } from "./once";

/** A button that changes something on the server, and so must act only once for each gesture. */
export function Action({
  onClick,
  ...rest
}: Omit<ComponentProps<"button">, "onClick"> & { onClick: () => unknown }) {
  return <button type="button" className="button" onClick={useOnce(onClick)} {...rest} />;
}
