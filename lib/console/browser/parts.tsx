// Small pieces that several views use.
import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { messageOf } from "./calls.js";

type Parent = { children?: ComponentChildren };

export function Problem({ children }: Parent) {
  return children ? (
    <p class="problem" role="alert">
      {children}
    </p>
  ) : null;
}

export function Badge({ tone = "", children }: Parent & { tone?: "" | "good" | "warn" | "accent" }) {
  return <span class={`badge ${tone}`}>{children}</span>;
}

export function Figures({ figures }: { figures: Record<string, string> }) {
  return (
    <dl class="card figures">
      {Object.entries(figures).map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

export function Field({ label, hint, children }: Parent & { label: string; hint?: string }) {
  return (
    // biome-ignore lint/a11y/noLabelWithoutControl: the control is the child
    <label class="field">
      <span>{label}</span>
      {children}
      {hint && <small>{hint}</small>}
    </label>
  );
}

export function Check({ name, label, on = false }: { name: string; label: string; on?: boolean }) {
  return (
    <label class="check">
      <input type="checkbox" name={name} defaultChecked={on} />
      {label}
    </label>
  );
}

export interface Values {
  text(name: string): string;
  has(name: string): boolean;
}

/** Runs `submit` once at a time, and keeps its failure to be shown. */
export function useSubmit(submit: (values: Values) => Promise<void> | void) {
  const [state, setState] = useState({ isBusy: false, error: "" });
  const onSubmit = async (event: SubmitEvent) => {
    event.preventDefault();
    if (state.isBusy) return;
    const data = new FormData(event.target as HTMLFormElement);
    setState({ isBusy: true, error: "" });
    try {
      await submit({ text: (name) => String(data.get(name) ?? ""), has: (name) => data.has(name) });
      setState({ isBusy: false, error: "" });
    } catch (error) {
      setState({ isBusy: false, error: messageOf(error) });
    }
  };
  return { ...state, onSubmit };
}

interface DialogProps extends Parent {
  title: string;
  action: string;
  isDestructive?: boolean;
  submit(values: Values): Promise<void>;
  onClose(): void;
}

export function Dialog({ title, action, isDestructive, submit, onClose, children }: DialogProps) {
  const dialog = useRef<HTMLDialogElement>(null);
  const heading = useId();
  const close = () => dialog.current?.close();
  const { isBusy, error, onSubmit } = useSubmit((values) => submit(values).then(close));
  useLayoutEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog
      ref={dialog}
      onClose={onClose}
      onCancel={(event) => isBusy && event.preventDefault()}
      aria-labelledby={heading}
    >
      <form onSubmit={onSubmit}>
        <h2 id={heading}>{title}</h2>
        {children}
        <Problem>{error}</Problem>
        <footer>
          <button type="button" onClick={close} disabled={isBusy}>
            Cancel
          </button>
          <button type="submit" class={isDestructive ? "danger filled" : "primary"} aria-disabled={isBusy}>
            {isBusy ? "Working…" : action}
          </button>
        </footer>
      </form>
    </dialog>
  );
}

/** Up and down arrows, or k and j, move between a table's rows. */
export function moveInRows(event: KeyboardEvent): void {
  const row = (event.target as Element).closest("tbody tr");
  const isDown = event.key === "ArrowDown" || event.key === "j";
  if (!row || !(isDown || event.key === "ArrowUp" || event.key === "k") || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  (isDown ? row.nextElementSibling : row.previousElementSibling)?.querySelector("a")?.focus();
}

export function PageLink({ to, children }: Parent & { to: string | false }) {
  return to ? (
    <a class="button" href={to}>
      {children}
    </a>
  ) : (
    <button type="button" disabled>
      {children}
    </button>
  );
}
