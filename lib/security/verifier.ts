import { availableParallelism } from "node:os";
import type { Message } from "../model/message.js";
import { addon } from "../platform/addon.js";
import type { Certificate } from "./certificate.js";
import { sidFromBytes } from "./identity.js";
import type { Registry, Standing } from "./registry.js";
import { type Claim, claimOf, MISMATCH } from "./signature.js";

/** A message with a `refusal` is rejected by every queue (AUTH-2). `doubt` says why a valid signature counts as none. */
export type Verdict = { readonly authenticatedAs: number; readonly doubt?: string } | { readonly refusal: string };

const UNSIGNED: Verdict = Object.freeze({ authenticatedAs: 0 });

export function verify(message: Message, registry: Registry): Verdict {
  const claim = examine(message);
  if (!("check" in claim)) return claim;
  if (!addon().verifySignature(...claim.check)) return { refusal: MISMATCH };
  return judge(message, claim, registry.standing(claim.certificate));
}

/** As `verify` for each message, on every core, and asking the directory once for each certificate. */
export function verifyAll(messages: readonly Message[], registry: Registry): Verdict[] {
  const examined = messages.map((message) => ({ message, claim: examine(message) }));
  const checks: MqoaNative.SignatureCheck[number][] = [];
  for (const { claim } of examined) if ("check" in claim) checks.push(...claim.check);
  const passed = addon().verifySignatures(checks, availableParallelism());
  const standings = new Map<Certificate, Standing | null>();
  let next = 0;
  return examined.map(({ message, claim }) => {
    if (!("check" in claim)) return claim;
    if (passed[next++] !== 1) return { refusal: MISMATCH };
    const { certificate } = claim;
    if (!standings.has(certificate)) standings.set(certificate, registry.standing(certificate));
    return judge(message, claim, standings.get(certificate) ?? null);
  });
}

function examine(message: Message): Claim | Verdict {
  const { signature } = message.extras;
  if (signature === undefined) return UNSIGNED;
  const claim = claimOf(message, signature);
  return typeof claim === "string" ? { refusal: claim } : claim;
}

function describe({ subject, fingerprint }: Certificate): string {
  return `The certificate ${fingerprint} of "${subject.slice(0, 200)}"`;
}

function doubted(certificate: Certificate, reason: string): Verdict {
  return { authenticatedAs: 0, doubt: `${describe(certificate)} ${reason}.` };
}

// The signature is valid. What is left is whose it is (AUTH-13).
function judge({ senderId }: Message, { level, certificate }: Claim, standing: Standing | null): Verdict {
  if (standing?.revoked) return doubted(certificate, "is revoked");
  if (standing === null || (standing.users.length === 0 && !standing.trusted)) {
    return doubted(certificate, "is neither registered nor trusted here");
  }
  const now = Date.now();
  if (!(now >= certificate.validFrom)) return doubted(certificate, "is not valid yet");
  if (!(now <= certificate.validTo)) return doubted(certificate, "has expired");
  if (senderId === null) return { authenticatedAs: level };
  const sender = sidFromBytes(senderId);
  if (sender !== null && standing.users.includes(sender)) return { authenticatedAs: level };
  const reason = `is not registered to the sender, ${sender ?? "whose id is not a SID"}`;
  return standing.users.length > 0 ? { refusal: `${describe(certificate)} ${reason}.` } : doubted(certificate, reason);
}
