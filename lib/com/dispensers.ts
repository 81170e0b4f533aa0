import { ObjectWithProperties } from "./com-object.js";
import { MSMQTransaction } from "./transaction.js";

/** Begins transactions over this computer's queues. */
export class MSMQTransactionDispenser extends ObjectWithProperties {
  /** Begins an internal transaction. */
  BeginTransaction(): MSMQTransaction {
    return MSMQTransaction.begin("internal");
  }
}

/** Begins transactions that can also receive from other computers. No database can take part in them. */
export class MSMQCoordinatedTransactionDispenser extends ObjectWithProperties {
  /** Begins a coordinated transaction. */
  BeginTransaction(): MSMQTransaction {
    return MSMQTransaction.begin("coordinated");
  }
}
