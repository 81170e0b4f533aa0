// A day in the life of the scripts in examples/legacy. The steps run in order, in one fresh MQOA_HOME.
import { fileURLToPath } from "node:url";

export const LEGACY = fileURLToPath(new URL("../../examples/legacy/", import.meta.url));

const step = (script, args, lines, more) => ({
  script,
  args,
  stdout: lines.map((line) => `${line}\n`).join(""),
  status: 0,
  input: "",
  ...more,
});

export const STEPS = [
  step("install.vbs", [], ["Created orders", "Created orders archive", "Created payments"]),
  step("install.vbs", [], ["orders is already there", "orders archive is already there", "payments is already there"]),
  step("check-depth.vbs", ["Orders", "2", "9"], ["OK: 0 message(s)"]),
  step("check-depth.vbs", ["nowhere", "2", "9"], ["UNKNOWN: no such queue"], { status: 3 }),
  step("check-age.vbs", ["/queue:orders", "/minutes:5"], ["OK: nothing is waiting"]),
  step("send.vbs", [], ["Usage: send.vbs QUEUE BODY [/label:TEXT] [/priority:0-7]"], { status: 2 }),
  step("import.vbs", [`${LEGACY}orders.txt`], ["Imported 3 order(s) from orders.txt"]),
  step("send.vbs", ["orders", "订单 42", "/Label:Rush", "/priority:7"], ["Sent 5 characters"]),
  step(
    "peek.vbs",
    ["orders"],
    [
      "1. Rush       priority 7, String: 订单 42",
      "2. Order      priority 3, String: 2 crêpes",
      "3. Order      priority 3, String: 1 café; noir",
      "4. Refund     priority 3, String: 1 thé",
    ],
  ),
  step("check-depth.vbs", ["orders", "2", "9"], ["WARNING: 4 message(s)"], { status: 1 }),
  step("check-age.vbs", ["/queue:orders", "/minutes:0"], ['LATE: "Rush" has waited 0 minute(s)'], { status: 2 }),
  step("drain.vbs", ["orders"], ["Rush: 1", "Order: 2", "Refund: 1", "3 label(s)"]),
  step("copy-journal.vbs", [], ["Copied 4 message(s)"]),
  step("send-payments.vbs", ["5", "ten"], ["ten is not an amount; nothing was sent"], { status: 1 }),
  step("send-payments.vbs", ["1200.5", "0.25"], ["Paid 1,200.75"]),
  step(
    "peek.vbs",
    ["payments"],
    [
      '1. Payment    priority 0, String: <payment amount="1200.50"/>',
      '2. Payment    priority 0, String: <payment amount="0.25"/>',
    ],
  ),
  step("list-queues.js", [], ["orders: 0", "orders archive: 4", "payments: 2"]),
  step(
    "listen.vbs",
    ["orders archive"],
    ["Arrived: 订单 42", "Arrived: 2 crêpes", "Arrived: 1 café; noir", "Arrived: 1 thé", "Quiet"],
  ),
  step("purge.vbs", [], ["Which queue?", "Delete every message in orders?", "Nothing was deleted."], {
    input: "\n",
    status: 1,
  }),
  step("purge.vbs", [], ["Which queue?", "Delete every message in payments?", "Purged."], { input: "payments\ny\n" }),
  step("peek.vbs", ["payments"], ["The queue is empty"]),
  step("uninstall.wsf", [], ["Deleted orders", "Deleted orders archive", "Deleted payments"]),
];
