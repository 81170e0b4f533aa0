import { useState } from "preact/hooks";
import { call, type Result, useCall } from "./calls.js";
import type { Outcome } from "./dialogs.js";
import * as format from "./format.js";
import { Badge, Check, Dialog, Field, Problem, useSubmit } from "./parts.js";
import { go } from "./route.js";

interface Props {
  queue: string;
  isPrivate: boolean;
  version: number;
  onDone(outcome: Outcome): void;
}

type Properties = Result<"settings">["properties"];

function QuotaField({ name, label, value }: { name: string; label: string; value: number }) {
  return (
    <Field label={`${label}, in KiB`}>
      <input
        name={name}
        type="number"
        min={0}
        placeholder="No limit"
        defaultValue={value === -1 ? "" : String(value >>> 0)}
      />
    </Field>
  );
}

function PropertiesForm({ queue, isPrivate, onDone, stored }: Props & { stored: Properties }) {
  const { isBusy, error, onSubmit } = useSubmit(async ({ text, has }) => {
    const quota = (name: string) => {
      const value = text(name) === "" ? -1 : Number(text(name));
      // MSMQ keeps an unsigned number in a signed one.
      return value < 2 ** 32 ? value | 0 : value;
    };
    const entered: Properties = {
      label: text("label"),
      serviceType: text("serviceType").trim(),
      multicastAddress: text("multicastAddress").trim(),
      journal: has("journal"),
      authenticate: has("authenticate"),
      privLevel: Number(text("privLevel")),
      basePriority: Number(text("basePriority")),
      quota: quota("quota"),
      journalQuota: quota("journalQuota"),
    };
    // Only what was changed here, so that another's change to the rest is kept.
    const changed = Object.entries(entered).filter(([name, value]) => value !== stored[name as keyof Properties]);
    await call("update", { queue, changes: Object.fromEntries(changed) });
    onDone({ text: "Saved the settings." });
  });
  return (
    <form class="card padded" onSubmit={onSubmit} aria-label="Properties">
      <h2>Properties</h2>
      <Field label="Label">
        <input name="label" defaultValue={stored.label} />
      </Field>
      <div class="columns">
        <QuotaField name="quota" label="Quota" value={stored.quota} />
        <QuotaField name="journalQuota" label="Journal quota" value={stored.journalQuota} />
        <Field label="Privacy">
          <select name="privLevel">
            {["Only clear messages", "Clear or encrypted messages", "Only encrypted messages"].map((name, level) => (
              <option key={name} value={level} selected={level === stored.privLevel}>
                {name}
              </option>
            ))}
          </select>
        </Field>
        <Field label="Multicast address">
          <input name="multicastAddress" placeholder="None" defaultValue={stored.multicastAddress} />
        </Field>
        <Field label="Service type">
          <input name="serviceType" class="code" defaultValue={stored.serviceType} />
        </Field>
        {!isPrivate && (
          <Field label="Base priority">
            <input name="basePriority" type="number" required defaultValue={String(stored.basePriority)} />
          </Field>
        )}
      </div>
      <Check name="journal" label="Keep received messages in the journal" on={stored.journal} />
      <Check name="authenticate" label="Accept only authenticated messages" on={stored.authenticate} />
      <Problem>{error}</Problem>
      <footer>
        <button type="submit" class="primary" aria-disabled={isBusy}>
          Save
        </button>
      </footer>
    </form>
  );
}

export function Settings(props: Props) {
  const { queue, version } = props;
  const { data, error } = useCall("settings", { queue }, { version });
  const [isDeleting, setDeleting] = useState(false);
  if (!data) return <Problem>{error}</Problem>;
  const remove = () => call("deleteQueue", { queue }).then(() => go({}));
  return (
    <div class="settings">
      <PropertiesForm key={JSON.stringify(data.properties)} {...props} stored={data.properties} />
      <section class="card padded">
        <h2>Permissions</h2>
        <dl class="properties">
          <div>
            <dt>Owner</dt>
            <dd>{data.owner}</dd>
          </div>
          {data.permissions.map(({ type, who, rights }, index) => (
            <div key={index}>
              <dt>{who}</dt>
              <dd class="prose">
                <Badge tone={type === "allow" ? "good" : "warn"}>{type}</Badge> {rights}
              </dd>
            </div>
          ))}
        </dl>
      </section>
      <section class="card padded">
        <h2>Delete this queue</h2>
        <p class="faint">
          Created {format.time(data.createdAt * 1000)}, and last changed {format.time(data.modifiedAt * 1000)}.
        </p>
        <footer>
          <button type="button" class="danger" onClick={() => setDeleting(true)}>
            Delete queue
          </button>
        </footer>
      </section>
      {isDeleting && (
        <Dialog
          title={`Delete ${queue}`}
          action="Delete"
          isDestructive
          submit={remove}
          onClose={() => setDeleting(false)}
        >
          <p class="faint">Its messages, journal and subqueues go with it. This cannot be undone.</p>
        </Dialog>
      )}
    </div>
  );
}
