// Finding public queues by what they are for, not by where they are.
import { MSMQQuery, MSMQQueueInfo, REL_NEQ } from "mqoa";
import "./scratch-home.js";

const PRINTING = "{6F1D5B52-3C0A-4E7B-9A41-2D8C7E90B3A5}";

for (const [name, label] of [
  ["floor1", "colour"],
  ["floor2", "out of order"],
]) {
  const info = new MSMQQueueInfo();
  info.PathName = `.\\${name}`;
  info.Label = label;
  info.ServiceTypeGuid = PRINTING;
  info.Create();
}

const working = new MSMQQuery().LookupQueue({ ServiceTypeGuid: PRINTING, Label: "out of order", RelLabel: REL_NEQ });
for (const info of working) console.log(`${info.PathName} (${info.Label})`);
