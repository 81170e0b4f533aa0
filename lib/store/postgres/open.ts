import { hasCode } from "../../model/errors.js";
import type { Store } from "../store.js";
import { parseAddress, type Role } from "./address.js";
import { PostgresStore } from "./postgres-store.js";

/**
 * Opens the store in a PostgreSQL database, making its schema on first use. A "store" connects now, and its calls ride
 * out a short outage. A "directory" connects on first use, and throws MQ_ERROR_NO_DS at once while the server is away.
 */
export function openPostgresStore(url: string, role: Role): Store {
  if (role === "store") return new PostgresStore(parseAddress(url, role)).connect();
  try {
    return new PostgresStore(parseAddress(url, role));
  } catch (error) {
    if (hasCode(error, "MQ_ERROR_NO_DS")) return new PostgresStore(error);
    throw error;
  }
}
