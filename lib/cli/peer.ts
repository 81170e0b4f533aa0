import type { Command } from "commander";

export function registerPeer(program: Command): void {
  const peer = program
    .command("peer")
    .description("introduce computers that share no directory to each other")
    .addHelpText("after", "\nExample:\n  ssh billing mqoa peer card > billing.json\n  mqoa peer add billing.json");
  const load = () => Promise.all([import("../net/peer-card.js"), import("../com/home.js")]);

  peer
    .command("card")
    .description("print this computer's endpoints, public key, public queues and multicast addresses")
    .action(async () => {
      const [{ ownCard }, { currentManager }] = await load();
      console.log(JSON.stringify(ownCard(currentManager()), null, 2));
    });

  peer
    .command("add <file>")
    .description(
      "enter another computer's card in the directory, or bring it up to date; that computer may then send here",
    )
    .action(async (file: string) => {
      const [{ addPeer, parseCard }, { currentManager }] = await load();
      const { readSource } = await import("../script/source.js");
      const { printable } = await import("../model/errors.js");
      const card = parseCard(readSource(file));
      addPeer(currentManager(), card);
      console.log(printable(`Added ${card.name} at ${card.endpoints.join(", ")}.`));
    });
}
