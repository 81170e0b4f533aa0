import type { Command } from "commander";
import { lazily } from "./define.js";

export function registerPeer(program: Command): void {
  const peer = program
    .command("peer")
    .description("introduce computers that share no directory to each other")
    .addHelpText("after", "\nExample:\n  ssh billing mqoa peer card > billing.json\n  mqoa peer add billing.json");
  const load = () => import("../actions/peer.js");

  peer
    .command("card")
    .description("print this computer's endpoints, public key, public queues and multicast addresses")
    .action(lazily(load, "card"));

  peer
    .command("add <file>")
    .description(
      "enter another computer's card in the directory, or bring it up to date; that computer may then send here",
    )
    .action(lazily(load, "add"));
}
