import type { Criterion } from "../directory/query.js";
import { RELOPS } from "../model/constants.js";
import { MSMQError } from "../model/errors.js";
import { MULTICAST_SYNTAX, parseMulticastAddress } from "../model/format-name.js";
import { type Guid, parseAnyGuid } from "../model/guid.js";
import { illegalValue, isOmitted, type OrNumber, positional, toDate, toLong, toText } from "./arguments.js";
import { ObjectWithProperties } from "./com-object.js";
import { currentManager } from "./home.js";
import { MSMQQueueInfos } from "./queue-infos.js";
import { TYPE_LIBRARY } from "./type-library.js";

type Relation = OrNumber<RELOPS> | null;

/** Each relation reads "the queue's value, relation, the argument", and is REL_EQ by default. */
export interface QueueCriteria {
  QueueGuid?: string | null;
  ServiceTypeGuid?: string | null;
  /** Compared without regard to case. There are no wildcards. */
  Label?: string | null;
  CreateTime?: Date | null;
  ModifyTime?: Date | null;
  RelServiceType?: Relation;
  RelLabel?: Relation;
  RelCreateTime?: Relation;
  RelModifyTime?: Relation;
  /** "" finds queues that have none. */
  MulticastAddress?: string | null;
  RelMulticastAddress?: Relation;
}

export type LookupQueueArguments =
  | [
      QueueGuid?: string | null,
      ServiceTypeGuid?: string | null,
      Label?: string | null,
      CreateTime?: Date | null,
      ModifyTime?: Date | null,
      RelServiceType?: Relation,
      RelLabel?: Relation,
      RelCreateTime?: Relation,
      RelModifyTime?: Relation,
      MulticastAddress?: string | null,
      RelMulticastAddress?: Relation,
    ]
  | [named: QueueCriteria];

function toGuid(value: unknown, what: string): Guid {
  const text = toText(value, what);
  const guid = parseAnyGuid(text);
  if (!guid) throw illegalValue(what, "a GUID", value);
  return guid;
}

function toSeconds(value: unknown, what: string): number {
  return Math.floor(toDate(value, what).getTime() / 1000);
}

function toAddress(value: unknown, what: string): string {
  const text = toText(value, what);
  const address = text && parseMulticastAddress(text);
  if (address === null) throw illegalValue(what, MULTICAST_SYNTAX, value);
  return address;
}

const CRITERIA = [
  { field: "serviceType", argument: "ServiceTypeGuid", relation: "RelServiceType", convert: toGuid },
  {
    field: "label",
    argument: "Label",
    relation: "RelLabel",
    convert: (value: unknown, what: string) => toText(value, what).toLowerCase(),
  },
  { field: "createdAt", argument: "CreateTime", relation: "RelCreateTime", convert: toSeconds },
  { field: "modifiedAt", argument: "ModifyTime", relation: "RelModifyTime", convert: toSeconds },
  { field: "multicastAddress", argument: "MulticastAddress", relation: "RelMulticastAddress", convert: toAddress },
] as const;

const { LookupQueue } = TYPE_LIBRARY.MSMQQuery.methods;

/** Finds public queues in the directory. */
export class MSMQQuery extends ObjectWithProperties {
  /** The public queues that meet all the criteria given; with none, all of them. */
  LookupQueue(...given: LookupQueueArguments): MSMQQueueInfos {
    const args = positional(given, LookupQueue);
    const argument = (name: keyof QueueCriteria): unknown => args[LookupQueue.indexOf(name) - 1];
    const criteria = CRITERIA.flatMap((each): Criterion[] => {
      const relation = toLong(argument(each.relation) ?? RELOPS.REL_EQ, each.relation);
      if (!(relation in RELOPS))
        throw new MSMQError("MQ_ERROR_ILLEGAL_RELATION", `${each.relation} must be from 0 to 6, not ${relation}.`);
      const value = argument(each.argument);
      if (isOmitted(value) || relation === RELOPS.REL_NOP) return [];
      return [{ field: each.field, relation, value: each.convert(value, each.argument) }];
    });
    const guid = isOmitted(argument("QueueGuid")) ? null : toGuid(argument("QueueGuid"), "QueueGuid");
    const manager = currentManager();
    manager.requireDomain("LookupQueue");
    return MSMQQueueInfos.of(manager.queues.lookUp(guid, criteria, manager.caller));
  }

  /** MSMQ 2.0's form of LookupQueue. */
  LookupQueue_v2(...given: LookupQueueArguments): MSMQQueueInfos {
    return this.LookupQueue(...given);
  }
}
