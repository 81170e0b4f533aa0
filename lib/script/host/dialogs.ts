// MsgBox and InputBox on a terminal: the prompt goes to standard output, and the answer is a line of standard input.
import { fstatSync } from "node:fs";
import { vbAbort, vbCancel, vbIgnore, vbNo, vbOK, vbRetry, vbYes } from "../runtime/constants.js";
import { CLng, CStr } from "../runtime/convert.js";
import { vbError } from "../runtime/errors.js";
import type { Variant } from "../runtime/values.js";
import { notifications } from "./lazy.js";
import { stdErr, stdIn, stdOut } from "./standard-streams.js";

const BUTTONS = { OK: vbOK, Cancel: vbCancel, Abort: vbAbort, Retry: vbRetry, Ignore: vbIgnore, Yes: vbYes, No: vbNo };
type Button = keyof typeof BUTTONS;

/** For each style, its buttons and the one that does least, which is pressed when nobody can answer. */
const STYLES: readonly (readonly [Button[], Button])[] = [
  [["OK"], "OK"],
  [["OK", "Cancel"], "Cancel"],
  [["Abort", "Retry", "Ignore"], "Abort"],
  [["Yes", "No", "Cancel"], "Cancel"],
  [["Yes", "No"], "No"],
  [["Retry", "Cancel"], "Cancel"],
];

const POLL_MS = 50;

/** Opening process.stdin also makes reads from it return at once, which waiting for two things needs. */
const isTerminal = () => process.stdin.isTTY === true;

/** Fires events until a line can be read. A service's input is the null device, so its box stays up. */
function fireEventsUntilAnswered(): void {
  const { hasArmedNotifications, pumpEvents } = notifications();
  if (!hasArmedNotifications()) return;
  const canAnswer = isTerminal() || !fstatSync(0).isCharacterDevice();
  while (hasArmedNotifications() && !(canAnswer && stdIn.isReady())) pumpEvents(POLL_MS);
  const end = performance.now() + 10 * POLL_MS;
  while (pumpEvents(0) && performance.now() < end);
}

function answer(hint: string): string | undefined {
  if (isTerminal()) stdErr.Write(hint);
  fireEventsUntilAnswered();
  return stdIn.AtEndOfStream ? undefined : stdIn.ReadLine();
}

export function MsgBox(prompt: Variant, style: Variant = 0, ..._titleAndHelp: Variant[]): number {
  const [buttons, leastButton] = STYLES[CLng(style) & 0xf] ?? [];
  if (!buttons || !leastButton) throw vbError(5, "MsgBox");
  stdOut.WriteLine(prompt);
  if (buttons.length === 1 && !isTerminal()) {
    fireEventsUntilAnswered();
    return vbOK;
  }
  const preferred = buttons[(CLng(style) >> 8) & 3] ?? buttons[0];
  for (;;) {
    const typed = answer(`${buttons.join(" / ")} [${preferred}] `)
      ?.trim()
      .toLowerCase();
    if (typed === undefined || buttons.length === 1) return BUTTONS[leastButton];
    const pressed = typed === "" ? preferred : buttons.find((button) => button.toLowerCase().startsWith(typed));
    if (pressed) return BUTTONS[pressed];
  }
}

/** An empty line accepts the default. The end of input is Cancel, which gives no text. */
export function InputBox(
  prompt: Variant,
  _title: Variant = "",
  preset: Variant = "",
  ..._placeAndHelp: Variant[]
): string {
  stdOut.WriteLine(prompt);
  const typed = answer(`[${CStr(preset)}] `);
  return typed === "" ? CStr(preset) : (typed ?? "");
}
