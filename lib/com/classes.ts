// The COM classes by ProgID.
import { MSMQError, quote } from "../model/errors.js";
import { MSMQApplication } from "./application.js";
import { toText } from "./arguments.js";
import { MSMQCollection } from "./collection.js";
import { MSMQDestination } from "./destination.js";
import { MSMQCoordinatedTransactionDispenser, MSMQTransactionDispenser } from "./dispensers.js";
import { MSMQEvent } from "./event.js";
import { MSMQManagement, MSMQOutgoingQueueManagement, MSMQQueueManagement } from "./management.js";
import { MSMQMessage } from "./message.js";
import { MSMQQuery } from "./query.js";
import { MSMQQueue } from "./queue.js";
import { MSMQQueueInfo } from "./queue-info.js";
import { MSMQQueueInfos } from "./queue-infos.js";
import { MSMQTransaction } from "./transaction.js";

export { computerName } from "./home.js";

const CLASSES = {
  MSMQApplication,
  MSMQCollection,
  MSMQCoordinatedTransactionDispenser,
  MSMQDestination,
  MSMQEvent,
  MSMQManagement,
  MSMQMessage,
  MSMQOutgoingQueueManagement,
  MSMQQuery,
  MSMQQueue,
  MSMQQueueInfo,
  MSMQQueueInfos,
  MSMQQueueManagement,
  MSMQTransaction,
  MSMQTransactionDispenser,
};

type Classes = typeof CLASSES;
type ByProgId = { [Name in keyof Classes as `msmq.${Lowercase<Name>}`]: InstanceType<Classes[Name]> };

/** The class of a ProgID in any letter case. */
export type ObjectFor<ProgId extends string> =
  Lowercase<ProgId> extends keyof ByProgId ? ByProgId[Lowercase<ProgId>] : object;

const BY_PROG_ID = new Map(Object.entries(CLASSES).map(([name, kind]) => [`msmq.${name.toLowerCase()}`, kind]));

/** undefined if the ProgID, which may end in a version, is not MSMQ's. */
export function createInstance(progId: string): object | undefined {
  const kind = BY_PROG_ID.get(progId.toLowerCase().replace(/\.\d$/, ""));
  return kind && new kind();
}

/** VB's CreateObject: `CreateObject("MSMQ.MSMQQueueInfo")`. The ProgID and the object's member names ignore case. */
export function CreateObject<ProgId extends string>(progId: ProgId): ObjectFor<ProgId>;
export function CreateObject(progId: string): object {
  const text = toText(progId, "The ProgID");
  const object = createInstance(text);
  if (object) return object;
  throw new MSMQError(
    "CO_E_CLASSSTRING",
    `No object can be created for ${quote(text)}. MSMQ's ProgIDs look like "MSMQ.MSMQQueueInfo".`,
  );
}

/** JScript's way to call CreateObject: `new ActiveXObject("MSMQ.MSMQQueueInfo")`. */
export const ActiveXObject = CreateObject as unknown as new <ProgId extends string>(
  progId: ProgId,
) => ObjectFor<ProgId>;
