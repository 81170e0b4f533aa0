import { useEffect, useRef, useState } from "preact/hooks";
import { call, messageOf, type Result, useCall } from "./calls.js";
import { ACTIONS, type Job } from "./dialogs.js";
import * as format from "./format.js";
import { Badge, Problem } from "./parts.js";

type Message = Result<"message">;

const ENCODINGS = { "utf-16": "UTF-16 text", "utf-8": "UTF-8 text", hex: "bytes", value: "a VARIANT value" };
const LONGEST_PROPERTY = 200;

export function JobButtons({ start }: { start(action: Job["action"]): void }) {
  return (
    <>
      {(Object.keys(ACTIONS) as Job["action"][]).map((action) => (
        <button key={action} type="button" class={action === "remove" ? "danger" : ""} onClick={() => start(action)}>
          {ACTIONS[action].verb}
        </button>
      ))}
    </>
  );
}

function Protection({ message }: { message: Message }) {
  const { IsAuthenticated, Signature, signer, PrivLevel, DestinationSymmetricKey } = message;
  return (
    <p class="badges">
      {IsAuthenticated ? (
        <Badge tone="good">Authenticated{signer && `: ${signer}`}</Badge>
      ) : (
        <Badge tone={Signature ? "warn" : ""}>{Signature ? "Signed, but not authenticated" : "Not signed"}</Badge>
      )}
      {DestinationSymmetricKey ? (
        <Badge tone="warn">Encrypted for another key</Badge>
      ) : (
        <Badge tone={PrivLevel ? "good" : ""}>{PrivLevel ? "Private: decrypted for you" : "Not encrypted"}</Badge>
      )}
      <Badge>{message.TransactionId ? "Transactional" : message.Delivery ? "Recoverable" : "Express"}</Badge>
    </p>
  );
}

function Properties({ message }: { message: Message }) {
  const { Label, Body, BodyEncoding, isCut, signer, reason, RefusalReason, ...properties } = message;
  return (
    <dl class="properties">
      {Object.entries(properties).map(([name, value]) => {
        const text = name.endsWith("Time") ? format.time(String(value)) : String(value);
        return (
          <div key={name}>
            <dt>{name}</dt>
            <dd>
              {text.length <= LONGEST_PROPERTY ? (
                text
              ) : (
                <details>
                  <summary>{format.count(text.length)} characters</summary>
                  {text}
                </details>
              )}
            </dd>
          </div>
        );
      })}
    </dl>
  );
}

async function download(queue: string, lookupId: string): Promise<void> {
  const bytes = Uint8Array.from(atob(await call("body", { queue, lookupId })), (char) => char.charCodeAt(0));
  const url = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href: url, download: `${lookupId}.bin` }).click();
  URL.revokeObjectURL(url);
}

interface Props {
  queue: string;
  lookupId: string;
  start(job: Job): void;
  onClose(): void;
}

export function MessagePanel({ queue, lookupId, start, onClose }: Props) {
  const { data: message, error } = useCall("message", { queue, lookupId });
  const [downloadError, setDownloadError] = useState("");
  const panel = useRef<HTMLElement>(null);
  useEffect(() => panel.current?.focus({ preventScroll: true }), []);
  return (
    <aside ref={panel} class="panel" aria-label="Message" tabIndex={-1}>
      <header>
        <h2>{message ? message.Label || <span class="faint">No label</span> : "Message"}</h2>
        <button type="button" onClick={onClose}>
          Close
        </button>
      </header>
      <Problem>{error ?? downloadError}</Problem>
      {message && (
        <>
          <Protection message={message} />
          {message.MsgClassName?.includes("NACK") && <p class="reason">{message.reason}</p>}
          <div class="inline">
            <JobButtons start={(action) => start({ action, selection: { lookupIds: [lookupId] } })} />
          </div>
          <h3>
            Body
            <span class="faint">
              {format.bytes(message.BodyLength)}, {ENCODINGS[message.BodyEncoding]}
              {message.isCut && "; only its start is shown"}
            </span>
            <button
              type="button"
              class="plain"
              onClick={() => download(queue, lookupId).catch((failure) => setDownloadError(messageOf(failure)))}
            >
              Download
            </button>
          </h3>
          <pre class={message.BodyEncoding}>
            {message.BodyEncoding === "hex" ? format.hexDump(message.Body) : message.Body}
          </pre>
          <h3>Properties</h3>
          <Properties message={message} />
        </>
      )}
    </aside>
  );
}
