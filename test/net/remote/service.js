// A service with only remote reading. The arguments are its port, and its limits as JSON.
import { remoteReading } from "../../../dist/net/remote/start.js";
import { startService } from "../../../dist/net/service.js";

const [port, limits] = process.argv.slice(2);
const service = await startService({ parts: { remote: remoteReading(Number(port), JSON.parse(limits)) } });
process.once("SIGTERM", service.stop);
