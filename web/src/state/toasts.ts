import { newKey } from "antiphon-client";
import { createStore } from "zustand";
import { inWords } from "../api/errors";

const SHOWN_MS = 8000;
const MOST = 3;

export interface Toast {
  id: string;
  title: string;
  detail?: string;
  href?: string;
  isError?: boolean;
}

export class Toasts {
  readonly store = createStore(() => ({ toasts: [] as Toast[] }));

  /** It replaces an earlier one that leads to the same place, or else says the same. */
  show(toast: Omit<Toast, "id">) {
    const id = newKey();
    const isOther = (old: Toast) => (old.href ?? old.title) !== (toast.href ?? toast.title);
    this.store.setState(({ toasts }) => ({
      toasts: [...toasts.filter(isOther), { ...toast, id }].slice(-MOST),
    }));
    setTimeout(() => this.dismiss(id), SHOWN_MS);
  }

  complain = (error: unknown) => this.show({ title: inWords(error), isError: true });

  dismiss(id: string) {
    this.store.setState(({ toasts }) => ({ toasts: toasts.filter((toast) => toast.id !== id) }));
  }

  async copy(text: string, what: string) {
    try {
      await navigator.clipboard.writeText(text);
      this.show({ title: `${what} copied` });
    } catch {
      this.show({ title: "The browser does not let this page copy.", detail: text, isError: true });
    }
  }
}
