// Sending a message, and acting on chosen ones.
import { useState } from "preact/hooks";
import { call, type Input, type Result, useCall } from "./calls.js";
import * as format from "./format.js";
import { Check, Dialog, Field, type Values } from "./parts.js";

/** What to tell the user afterwards. */
export interface Outcome {
  readonly text: string;
  readonly isProblem?: boolean;
}

interface Props {
  queue: string;
  onDone(outcome: Outcome): void;
  onClose(): void;
}

export function SendDialog({ queue, transactional, onDone, onClose }: Props & { transactional: boolean }) {
  const submit = async ({ text, has }: Values) => {
    const BodyEncoding = text("encoding");
    const message = {
      Label: text("label"),
      Body: BodyEncoding === "hex" ? text("body").replace(/\s/g, "") : text("body"),
      BodyEncoding,
      ...(!transactional && { Priority: Number(text("priority")), Delivery: Number(has("recoverable")) }),
      ...(has("sign") && { AuthLevel: 1 }),
      ...(has("encrypt") && { PrivLevel: 3 }),
    };
    await call("send", { queue, message });
    onDone({ text: "Sent 1 message." });
  };
  return (
    <Dialog title={`Send to ${queue}`} action="Send" submit={submit} onClose={onClose}>
      <Field label="Label">
        <input name="label" autocomplete="off" />
      </Field>
      <Field label="Body">
        <textarea name="body" rows={7} spellcheck={false} />
      </Field>
      <div class="columns">
        <Field label="Stored as">
          <select name="encoding">
            <option value="utf-16">A COM string (UTF-16)</option>
            <option value="utf-8">Bytes, from UTF-8 text</option>
            <option value="hex">Bytes, from hex</option>
          </select>
        </Field>
        {!transactional && (
          <Field label="Priority">
            <input name="priority" type="number" min={0} max={7} defaultValue="3" required />
          </Field>
        )}
      </div>
      <div class="inline">
        {!transactional && <Check name="recoverable" label="Recoverable" on />}
        <Check name="sign" label="Sign" />
        <Check name="encrypt" label="Encrypt" />
      </div>
    </Dialog>
  );
}

export interface Job {
  readonly action: Input<"handle">["action"];
  readonly selection: Input<"handle">["selection"];
}

export const ACTIONS = {
  resend: {
    verb: "Resend",
    past: "Resent",
    effect: "Each is sent anew, with fresh timers, and leaves this queue once it is accepted.",
  },
  move: {
    verb: "Move",
    past: "Moved",
    effect: "Each leaves this queue in the same step in which it reaches the other.",
  },
  copy: { verb: "Copy", past: "Copied", effect: "Each copy is a new message with the same content." },
  remove: {
    verb: "Delete",
    past: "Deleted",
    effect: "This cannot be undone. Messages that a transaction has locked stay.",
  },
} as const;

function describe({ selection }: Job): string {
  if ("lookupIds" in selection) return format.messages(selection.lookupIds.length);
  return selection.allMatching ? `all messages that match “${selection.allMatching}”` : "all messages";
}

function outcomeOf({ action }: Job, { done, failed, failures, missing }: Result<"handle">): Outcome {
  const parts = [`${ACTIONS[action].past} ${format.messages(done)}.`];
  if (missing.length > 0) parts.push(`${format.messages(missing.length)} had gone, or had been locked.`);
  if (failed > 0)
    parts.push(
      `${format.messages(failed)} stayed here${failed > 1 ? ", the first because" : ":"} ${failures[0]?.Reason}`,
    );
  return { text: parts.join(" "), isProblem: failed > 0 };
}

function TargetField({ isOptional }: { isOptional: boolean }) {
  const [filter, setFilter] = useState("");
  const { data } = useCall("queues", { filter, sort: "Name", page: 1 });
  const hint = isOptional
    ? "Leave it empty to send each to the queue that it was meant for."
    : "A queue, a subqueue as orders+later, or any format name.";
  return (
    <Field label="To" hint={hint}>
      <input
        name="target"
        list="targets"
        required={!isOptional}
        autocomplete="off"
        onInput={({ currentTarget }) => setFilter(currentTarget.value)}
      />
      <datalist id="targets">
        {data?.queues.map(({ Name, PathName }) => PathName && <option key={Name} value={Name} />)}
      </datalist>
    </Field>
  );
}

export function JobDialog({ queue, job, onDone, onClose }: Props & { job: Job }) {
  const { verb, effect } = ACTIONS[job.action];
  const isRemoval = job.action === "remove";
  const submit = async ({ text }: Values) => {
    onDone(outcomeOf(job, await call("handle", { ...job, queue, target: text("target").trim() || null })));
  };
  return (
    <Dialog
      title={`${verb} ${describe(job)} from ${queue}`}
      action={verb}
      isDestructive={isRemoval}
      submit={submit}
      onClose={onClose}
    >
      <p class="faint">{effect}</p>
      {!isRemoval && <TargetField isOptional={job.action === "resend"} />}
    </Dialog>
  );
}
