import { MSMQError, quote } from "../model/errors.js";
import type { Caller } from "../security/identity.js";
import { describeRights, isAllowed, type SecurityDescriptor } from "../security/permissions.js";

export function denial(caller: Caller, rights: number): string {
  return `its permissions do not grant ${caller.sid} the right to ${describeRights(rights)}`;
}

export function requireRights(name: string, security: SecurityDescriptor, caller: Caller, rights: number): void {
  if (isAllowed(security, caller, rights)) return;
  throw new MSMQError(
    "MQ_ERROR_ACCESS_DENIED",
    `Access to queue ${quote(name)} is denied: ${denial(caller, rights)}. Its owner, ${security.owner}, can grant it.`,
  );
}
