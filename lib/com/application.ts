import type { Administration } from "../manager/administration.js";
import { MQCERT_REGISTER } from "../model/constants.js";
import { MSMQError, quote } from "../model/errors.js";
import { parseAnyGuid } from "../model/guid.js";
import { isOmitted, type OrNumber, positional, toBytes, toLong, toText } from "./arguments.js";
import { notImplemented, ObjectWithProperties } from "./com-object.js";
import { currentManager } from "./home.js";
import { TYPE_LIBRARY } from "./type-library.js";

const { methods } = TYPE_LIBRARY.MSMQApplication;

/** The MSMQ whose behaviour this follows: 4.0, which calls itself 4.1. */
const VERSION = { major: 4, minor: 1, build: 0 };

/** The queue manager as a whole: this computer's, or with Machine set another's. */
export class MSMQApplication extends ObjectWithProperties {
  #machine = "";

  get #administration(): Administration {
    return currentManager().administration(this.#machine || ".");
  }

  #localOnly<T>(member: string, value: T): T {
    if (!this.#machine) return value;
    throw new MSMQError("MQ_ERROR_INVALID_PARAMETER", `${member} cannot be read once Machine has been set.`);
  }

  /** The computer that the other members are about; this one until it is set. */
  get Machine(): string {
    return this.#machine || currentManager().computer.name;
  }
  set Machine(value: string) {
    this.#machine = toText(value, "Machine");
  }

  /** 4. */
  get MSMQVersionMajor(): number {
    return this.#localOnly("MSMQVersionMajor", VERSION.major);
  }

  /** 1. */
  get MSMQVersionMinor(): number {
    return this.#localOnly("MSMQVersionMinor", VERSION.minor);
  }

  /** 0. */
  get MSMQVersionBuild(): number {
    return this.#localOnly("MSMQVersionBuild", VERSION.build);
  }

  /** False in workgroup mode. */
  get IsDsEnabled(): boolean {
    return this.#localOnly("IsDsEnabled", currentManager().isDomain);
  }

  /** The format names of the queues that are open or hold messages, outgoing queues included. */
  get ActiveQueues(): string[] {
    return this.#administration.activeQueues();
  }

  /** The path names of all private queues. */
  get PrivateQueues(): string[] {
    return this.#administration.privateQueues();
  }

  /** Where the directory is; "" in workgroup mode. */
  get DirectoryServiceServer(): string {
    return this.#administration.directoryServer();
  }

  /** False between Disconnect and Connect. */
  get IsConnected(): boolean {
    return this.#administration.isConnected();
  }

  /** The size of all messages on the computer. */
  get BytesInAllQueues(): number {
    return this.#administration.bytesInAllQueues();
  }

  /** A computer's GUID, with no braces. */
  MachineIdOfMachineName(MachineName: string): string;
  MachineIdOfMachineName(named: { MachineName: string }): string;
  MachineIdOfMachineName(...args: unknown[]): string {
    const name = toText(positional(args, methods.MachineIdOfMachineName)[0], "MachineName");
    return currentManager().computerNamed(name || ".").guid;
  }

  /** The name of the computer with this GUID, which may have braces. */
  MachineNameOfMachineId(bstrGuid: string): string;
  MachineNameOfMachineId(named: { bstrGuid: string }): string;
  MachineNameOfMachineId(...args: unknown[]): string {
    const text = toText(positional(args, methods.MachineNameOfMachineId)[0], "bstrGuid");
    const guid = parseAnyGuid(text);
    if (!guid) throw new MSMQError("MQ_ERROR_INVALID_PARAMETER", `bstrGuid must be a GUID, not ${quote(text)}.`);
    const computer = currentManager().directory.computer(guid);
    if (!computer) throw new MSMQError("MQ_ERROR_MACHINE_NOT_FOUND", `The directory has no computer ${guid}.`);
    return computer.name;
  }

  /** Registers an external certificate to the caller, or with none makes and registers a new internal one. */
  RegisterCertificate(Flags?: OrNumber<MQCERT_REGISTER> | null, ExternalCertificate?: Uint8Array | null): void;
  RegisterCertificate(named: {
    Flags?: OrNumber<MQCERT_REGISTER> | null;
    ExternalCertificate?: Uint8Array | null;
  }): void;
  RegisterCertificate(...args: unknown[]): void {
    const [flags, certificate] = positional(args, methods.RegisterCertificate);
    if (this.#machine) throw notImplemented("RegisterCertificate with Machine set");
    const manager = currentManager();
    manager.requireDomain("RegisterCertificate");
    manager.protector.registerCertificate(
      toLong(flags ?? MQCERT_REGISTER.MQCERT_REGISTER_ALWAYS, "Flags"),
      isOmitted(certificate) ? undefined : toBytes(certificate, "ExternalCertificate"),
    );
  }

  /** Undoes Disconnect. */
  Connect(): void {
    this.#administration.setConnected(true);
  }

  /** Takes the computer off the network and a shared directory. Local queues carry on. */
  Disconnect(): void {
    this.#administration.setConnected(false);
  }

  /** Gives back disk space that is no longer needed. */
  Tidy(): void {
    this.#administration.tidy();
  }
}
