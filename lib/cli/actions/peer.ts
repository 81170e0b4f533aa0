import { currentManager } from "../../com/home.js";
import { printable } from "../../model/errors.js";
import { addPeer, ownCard, parseCard } from "../../net/peer-card.js";
import { readText } from "../input.js";
import { write } from "../output.js";

const LARGEST_FILE = 64 * 1024 * 1024;

export function card(): Promise<void> {
  return write(`${JSON.stringify(ownCard(currentManager()), null, 2)}\n`);
}

export async function add(file: string): Promise<void> {
  const peer = parseCard(await readText(file, LARGEST_FILE));
  addPeer(currentManager(), peer);
  await write(`${printable(`Added ${peer.name} at ${peer.endpoints.join(", ")}.`)}\n`);
}
