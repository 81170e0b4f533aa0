// The commands for the queues of messages for other computers.
import { currentManager } from "../../com/home.js";
import { toolName } from "../../com/tools/names.js";
import type { OutgoingCommand } from "../../manager/administration.js";
import type { Common } from "../commands/define.js";
import { say } from "../output.js";

function commandOutgoing(command: OutgoingCommand, done: string) {
  return (name: string, options: Common): Promise<void> => {
    const manager = currentManager();
    const { formatName } = manager.routes.outgoingFor(toolName(manager, name));
    manager.administration(".").command(formatName, command);
    return say(options, { FormatName: formatName, Command: command }, `${done} ${formatName}.`);
  };
}

export const pause = commandOutgoing("pause", "Paused");
export const resume = commandOutgoing("resume", "Resumed");
export const retry = commandOutgoing("resend", "Asked the service to send again to");
