// Runs a service with the options in the argument, for limits that the command line does not offer.
import { startService } from "../../dist/net/service.js";

await startService({ tcpPort: 0, httpPort: 0, ...JSON.parse(process.argv[2]) });
