// RabbitMQ and NATS from their Debian packages, on loopback, each with a scratch folder and ports of its own.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { jetstream, jetstreamManager } from "@nats-io/jetstream";
import { connect as connectNats } from "@nats-io/transport-node";
import amqp from "amqplib";
import { until } from "../net/computers.js";
import { scratch } from "./harness.js";
import { inFlight } from "./parts.js";

const RABBITMQ = "/usr/lib/rabbitmq/bin/rabbitmq-server";
const NATS = ["/usr/sbin/nats-server", "/usr/bin/nats-server"].find(existsSync);

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** Gives a function that ends the program. */
function start(program, args, env) {
  const child = spawn(program, args, { env: { ...process.env, ...env }, stdio: "ignore" });
  const kill = () => child.kill("SIGKILL");
  process.on("exit", kill);
  return async () => {
    process.off("exit", kill);
    if (kill()) await once(child, "exit");
  };
}

/** Null if it is not installed. `move` publishes with confirmations while a consumer receives and acknowledges. */
export async function startRabbitMq(width) {
  if (!existsSync(RABBITMQ)) return null;
  const [folder, port, epmdPort, clusterPort] = [scratch(), await freePort(), await freePort(), await freePort()];
  writeFileSync(join(folder, "plugins"), "[].");
  const stopEpmd = start("epmd", ["-address", "127.0.0.1", "-port", epmdPort]);
  const stopBroker = start(RABBITMQ, [], {
    HOME: folder,
    // Makes the script become the broker, so that one signal ends it.
    RUNNING_UNDER_SYSTEMD: "true",
    ERL_EPMD_PORT: epmdPort,
    RABBITMQ_NODENAME: "bench@localhost",
    RABBITMQ_NODE_IP_ADDRESS: "127.0.0.1",
    RABBITMQ_NODE_PORT: port,
    RABBITMQ_DIST_PORT: clusterPort,
    RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS: "-start_epmd false -kernel inet_dist_use_interface {127,0,0,1}",
    RABBITMQ_MNESIA_BASE: folder,
    RABBITMQ_LOG_BASE: folder,
    RABBITMQ_ENABLED_PLUGINS_FILE: join(folder, "plugins"),
  });
  const connect = () => amqp.connect(`amqp://127.0.0.1:${port}`, { noDelay: true }).catch(() => null);
  const [publishing, consuming] = [await until(connect, 120_000), await connect()];
  const [publisher, consumer] = [await publishing.createConfirmChannel(), await consuming.createChannel()];
  await consumer.prefetch(width);
  return {
    async move(count, body, persistent) {
      const { queue } = await consumer.assertQueue(`persistent-${persistent}`, { durable: persistent });
      let [received, finish] = [0, null];
      const finished = new Promise((resolve) => {
        finish = resolve;
      });
      const { consumerTag } = await consumer.consume(queue, (message) => {
        // One acknowledgment for many is RabbitMQ's fast way.
        if (++received % 64 === 0 || received === count) consumer.ack(message, true);
        if (received === count) finish();
      });
      const publish = () =>
        new Promise((resolve, reject) => {
          publisher.sendToQueue(queue, body, { persistent }, (error) => (error ? reject(error) : resolve()));
        });
      await Promise.all([inFlight(width, count, publish), finished]);
      await consumer.cancel(consumerTag);
    },
    async stop() {
      await Promise.all([publishing.close(), consuming.close()]);
      await stopBroker();
      await stopEpmd();
    },
  };
}

/** As `startRabbitMq`. The stream is in files that are not synced, as express messages are. */
export async function startNats(width) {
  if (!NATS) return null;
  const port = await freePort();
  const stop = start(NATS, ["-js", "-a", "127.0.0.1", "-p", port, "-sd", scratch()]);
  const connection = await until(() => connectNats({ servers: `127.0.0.1:${port}` }).catch(() => null));
  const manager = await jetstreamManager(connection);
  await manager.streams.add({ name: "bench", subjects: ["bench"], retention: "workqueue" });
  await manager.consumers.add("bench", { durable_name: "reader", ack_policy: "explicit" });
  const client = jetstream(connection);
  const consumer = await client.consumers.get("bench", "reader");
  return {
    async move(count, body) {
      const consume = async () => {
        let received = 0;
        for await (const message of await consumer.consume({ max_messages: width })) {
          message.ack();
          if (++received === count) return;
        }
      };
      await Promise.all([inFlight(width, count, () => client.publish("bench", body)), consume()]);
    },
    async stop() {
      await connection.close();
      await stop();
    },
  };
}
