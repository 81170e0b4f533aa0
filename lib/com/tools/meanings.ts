// What the codes that people meet most often mean.
import type { MQMSGCLASS } from "../../model/constants.js";
import type { ErrorCode } from "../../model/errors.js";

const MEANINGS: Readonly<Partial<Record<ErrorCode | keyof typeof MQMSGCLASS, string>>> = {
  MQ_ERROR_QUEUE_NOT_FOUND: "There is no such queue. Check MQOA_HOME: each account has its own queues.",
  MQ_ERROR_QUEUE_NOT_ACTIVE: "MSMQManagement sees only queues that are open or hold messages.",
  MQ_ERROR_QUEUE_EXISTS: "A queue with this path name is there already.",
  MQ_ERROR_QUEUE_DELETED: "The queue was deleted while this handle was open. Open it again.",
  MQ_ERROR_INVALID_HANDLE: "The queue object is closed, or was never opened.",
  MQ_ERROR_STALE_HANDLE: "The queue manager was shut down after this handle was opened.",
  MQ_ERROR_SHARING_VIOLATION: "A handle with MQ_DENY_RECEIVE_SHARE clashes with another receiver.",
  MQ_ERROR_SERVICE_NOT_AVAILABLE: "The store cannot be opened or reached, or a setting is wrong.",
  MQ_ERROR_NO_DS: "The directory cannot be reached.",
  MQ_ERROR_ILLEGAL_QUEUE_PATHNAME: "The path name is malformed, or names another computer's private queue.",
  MQ_ERROR_ILLEGAL_FORMATNAME: "The format name is malformed.",
  MQ_ERROR_UNSUPPORTED_FORMATNAME_OPERATION: "This kind of name cannot be used for this operation.",
  MQ_ERROR_ILLEGAL_PROPERTY_VALUE: "A property was given a value that it cannot have.",
  MQ_ERROR_IO_TIMEOUT: "No message came before the time-out.",
  MQ_ERROR_ILLEGAL_CURSOR_ACTION: "PeekNext was called before PeekCurrent.",
  MQ_ERROR_MESSAGE_ALREADY_RECEIVED: "Another reader took the message under the cursor.",
  MQ_ERROR_ACCESS_DENIED: "The queue's permissions, or the handle's access mode, do not allow this.",
  MQ_ERROR_INSUFFICIENT_RESOURCES: "The message is over 4 MB, a quota is used up, or the disk is full.",
  MQ_ERROR_MESSAGE_STORAGE_FAILED: 'The store is damaged, or a write failed. Run "mqoa check".',
  MQ_ERROR_TRANSACTION_USAGE:
    "A transaction was used where none is allowed, such as on a queue that is not transactional.",
  MQ_ERROR_TRANSACTION_SEQUENCE: "The transaction has ended already.",
  MQ_ERROR_CORRUPTED_SECURITY_DATA: "A key is missing or wrong, so a private body cannot be handled.",
  MQ_ERROR_REMOTE_MACHINE_NOT_AVAILABLE: "The other computer's service cannot be reached.",
  MQ_ERROR_UNSUPPORTED_OPERATION: "The call needs a directory, or another kind of queue.",
  MQMSG_CLASS_NORMAL: "A message that an application sent.",
  MQMSG_CLASS_REPORT: "A report on a traced message's route.",
  MQMSG_CLASS_ACK_REACH_QUEUE: "The message reached its queue.",
  MQMSG_CLASS_ACK_RECEIVE: "The message was received.",
  MQMSG_CLASS_NACK_BAD_DST_Q: "The destination queue does not exist.",
  MQMSG_CLASS_NACK_PURGED: "The message was purged from an outgoing queue.",
  MQMSG_CLASS_NACK_REACH_QUEUE_TIMEOUT: "The message's time ran out before it reached its queue.",
  MQMSG_CLASS_NACK_Q_EXCEED_QUOTA: "The queue was full.",
  MQMSG_CLASS_NACK_ACCESS_DENIED: "The sender has no right to send to the queue.",
  MQMSG_CLASS_NACK_HOP_COUNT_EXCEEDED: "The message passed through too many computers.",
  MQMSG_CLASS_NACK_BAD_SIGNATURE: "The signature was wrong, or the queue takes only authenticated messages.",
  MQMSG_CLASS_NACK_BAD_ENCRYPTION: "The body could not be decrypted, or did not suit the queue's PrivLevel.",
  MQMSG_CLASS_NACK_COULD_NOT_ENCRYPT: "The sending computer had no key for the destination.",
  MQMSG_CLASS_NACK_NOT_TRANSACTIONAL_Q: "A transactional message was sent to a queue that is not transactional.",
  MQMSG_CLASS_NACK_NOT_TRANSACTIONAL_MSG: "A message without a transaction was sent to a transactional queue.",
  MQMSG_CLASS_NACK_UNSUPPORTED_CRYPTO_PROVIDER: "The destination does not support the kind of encryption.",
  MQMSG_CLASS_NACK_SOURCE_COMPUTER_GUID_CHANGED: "The sending computer's identity changed before delivery.",
  MQMSG_CLASS_NACK_Q_DELETED: "The queue was deleted before the message was received.",
  MQMSG_CLASS_NACK_Q_PURGED: "The message was purged from its queue.",
  MQMSG_CLASS_NACK_RECEIVE_TIMEOUT: "MaxTimeToReceive ran out while the message was in its queue.",
  MQMSG_CLASS_NACK_RECEIVE_TIMEOUT_AT_SENDER: "The sending computer never heard that the message was received.",
  MQMSG_CLASS_NACK_RECEIVE_REJECTED: "The receiver rejected the message.",
};

export function meaningOf(name: string): string | undefined {
  return MEANINGS[name as keyof typeof MEANINGS];
}
