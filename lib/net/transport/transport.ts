/** What the two protocols have in common, so that one sender and one receiver serve both. */
import type { Socket } from "node:net";
import type { Logger } from "pino";
import type { Guid } from "../../model/guid.js";
import type { Message } from "../../model/message.js";
import type { Packet, StreamPosition } from "../../wire/packet.js";
import type { ByteBudget, Limits } from "../limits.js";
import type { Recorder } from "../recorder.js";
import type { Greeting, Protocol } from "./greeting.js";

/** The service, as a connection sees it. */
export interface Host {
  readonly greeting: Greeting;
  readonly log: Logger;
  readonly limits: Limits;
  readonly budget: ByteBudget;
  readonly recorder: Recorder | undefined;
  /** The authorities that an HTTPS peer's certificate must come from; Node's if absent. */
  readonly authorities: Buffer | undefined;
  allows(address: string): boolean;
  /** Arrivals are answered in the order in which they were submitted. */
  submit(arrival: Arrival): void;
  /** A message that says how far a stream has arrived. */
  newOrderAck(destination: string): Message;
}

/** One connection, as a source of messages. */
export interface Origin {
  readonly protocol: Protocol;
  readonly address: string;
  /** Once a message could not be stored, none behind it is, since it would overtake. */
  failed: boolean;
}

export interface Arrival {
  readonly packet: Packet;
  readonly origin: Origin;
  /** Null if the sender is not one of our services. */
  readonly sender: Greeting | null;
  /** Null means that the message was not stored, and the peer must send it again. */
  answer(verdict: Verdict | null): void;
}

/** A message is dealt with for good, and that is on disk if the message is recoverable. */
export interface Verdict {
  /** The class with which it was refused, or 0. */
  readonly refusal: number;
  /** How far its stream has arrived. */
  readonly receipt?: StreamPosition;
}

export interface Endpoint {
  readonly protocol: Protocol;
  /** The name that an HTTPS certificate must have. */
  readonly host: string;
  readonly address: string;
  readonly port: number;
  /** The computer that must answer; the null GUID for any. */
  readonly machine: Guid;
}

/** One connection, as a way out. */
export interface Link {
  /** How many packets may be unconfirmed. */
  readonly window: number;
  send(packets: readonly Packet[]): void;
  /** No event follows. */
  close(): void;
}

export interface LinkEvents {
  /** The link is open. */
  opened(): void;
  /** The oldest unconfirmed packets are now with the peer. */
  confirmed(count: number): void;
  /** The peer will never take the oldest unconfirmed packet. */
  refused(reason: string): void;
  receipt(position: StreamPosition): void;
  /** The link is closed. No event follows. */
  lost(error: Error): void;
}

/** A listener on both families shows IPv4 peers in IPv6 form. */
export function plainAddress(address: string | undefined): string {
  return address?.replace(/^::ffff:(?=\d+\.)/, "") ?? "";
}

export function peerAddress(socket: Socket): string {
  return plainAddress(socket.remoteAddress);
}

export function hostAndPort(host: string, port: number): string {
  return host.includes(":") ? `[${host}]:${port}` : `${host}:${port}`;
}
