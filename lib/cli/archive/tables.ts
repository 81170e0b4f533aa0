// Which of a store's rows and counters make up a queue manager. The names are stored in exports.

/** What a store has as soon as it has been opened. An import replaces these. */
export const IDENTITY_TABLES = ["computer", "exchange-key", "directory.computer", "directory.computerName"];

export const DIRECTORY_TABLES = [
  "directory.queue",
  "directory.path",
  "directory.multicast",
  "directory.list",
  "directory.listName",
  "directory.pending",
  "certificates",
];

export const CARRIED_TABLES = [
  ...IDENTITY_TABLES,
  ...DIRECTORY_TABLES,
  "queue",
  "queue.name",
  "queue.guid",
  "queue.multicast",
  "queue.deleted",
  "queue.unpublished",
  "outgoing",
  "outgoing.stream",
  "incoming.stream",
  "incoming.position",
  "incoming.history",
  "peer.return",
  "remote.user",
  "service.disconnected",
];

/** Rows that are there only while a program uses the store. */
export const PRESENCE_TABLES = ["handle", "service"];

/** These mean something only to running programs, or only in their own store. */
export const LEFT_TABLES = [
  ...PRESENCE_TABLES,
  "handle.sharing",
  "queue.deleter",
  "service.endpoints",
  "service.probe",
  "outgoing.status",
  "outgoing.resend",
  "outgoing.lease",
  "peer.known",
  "import",
];

/** How far an import moves each counter on, past what the exported store may have given out after the export. */
export const COUNTER_GAPS: Readonly<Record<string, number>> = { ordinal: 2 ** 26, queue: 2 ** 16, stream: 2 ** 16 };
