import { useState } from "preact/hooks";
import { call, messageOf, type Result, useCall } from "./calls.js";
import { Charts } from "./charts.js";
import { type Job, JobDialog, type Outcome, SendDialog } from "./dialogs.js";
import * as format from "./format.js";
import { MessageList } from "./message-list.js";
import { Badge, Figures, Problem } from "./parts.js";
import { StateBadge } from "./queue-list.js";
import { go, href, type Route } from "./route.js";
import { Settings } from "./settings.js";

export const FAILURE_QUEUES = new Map([
  [
    "system/refused",
    { title: "Refused", about: "Messages that a queue would not take, and that asked for no dead letter." },
  ],
  [
    "system/deadletter",
    { title: "Dead letters", about: "Messages from this computer that were not delivered or not received in time." },
  ],
  [
    "system/deadxact",
    {
      title: "Transactional dead letters",
      about: "Transactional messages from this computer that failed, or whose fate is unknown.",
    },
  ],
]);

function Tabs({ family, route }: { family: NonNullable<Result<"queue">["family"]>; route: Route }) {
  const { name } = family;
  const tabs: [title: string, to: Route, count?: number][] = [
    ["Messages", { queue: name }, family.count],
    ...family.subqueues
      .filter((each) => each.count > 0 || route.queue === `${name}+${each.name}`)
      .map((each): [string, Route, number] => [each.name, { queue: `${name}+${each.name}` }, each.count]),
    ["Journal", { queue: `${name}+journal` }, family.journalCount],
    ["Settings", { queue: name, tab: "settings" }],
  ];
  return (
    <nav class="tabs" aria-label="Parts of the queue">
      {tabs.map(([title, to, count]) => (
        <a
          key={href(to)}
          href={href(to)}
          aria-current={to.queue === route.queue && to.tab === route.tab ? "page" : undefined}
        >
          {title}
          {count !== undefined && <Badge>{format.count(count)}</Badge>}
        </a>
      ))}
    </nav>
  );
}

interface Props {
  queue: string;
  route: Route;
  countsArrivals: boolean;
  /** Rises with each change made from here. */
  version: number;
  refresh(): void;
  report(outcome: Outcome): void;
}

export function QueuePage({ queue, route, countsArrivals, version, refresh, report }: Props) {
  const { data, error } = useCall("queue", { queue }, { live: true, version });
  const [dialog, setDialog] = useState<Job | "send" | null>(null);
  const failures = FAILURE_QUEUES.get(queue);
  const { family, outgoing } = data ?? {};
  const isSettings = family && route.tab === "settings";
  const onDone = (outcome: Outcome) => {
    report(outcome);
    refresh();
  };
  const onJobDone = (outcome: Outcome) => {
    if (route.message && location.hash === href(route)) go({ ...route, message: undefined }, { replace: true });
    onDone(outcome);
  };
  const command = outgoing?.state === "onhold" ? "resume" : "pause";
  const runCommand = () =>
    call("command", { queue, command }).then(refresh, (failure) =>
      report({ text: messageOf(failure), isProblem: true }),
    );
  const onClose = () => setDialog(null);

  return (
    <>
      <header class="title">
        <div>
          <h1>
            {failures?.title ?? family?.name ?? (outgoing ? data?.formatName : queue)}
            {family && <Badge>{family.isPrivate ? "private" : "public"}</Badge>}
            {family?.transactional && <Badge tone="accent">transactional</Badge>}
            {outgoing && <StateBadge state={outgoing.state} />}
          </h1>
          <p class="faint">
            <span>
              {failures?.about ??
                (outgoing
                  ? `Waiting to be sent${outgoing.nextHops.map((hop) => `, by way of ${hop}`).join("")}`
                  : family?.label)}
            </span>
            {!failures && !outgoing && <span class="code">{data?.formatName}</span>}
          </p>
        </div>
        {outgoing && (
          <button type="button" onClick={runCommand}>
            {command === "pause" ? "Pause" : "Resume"}
          </button>
        )}
        {data && !isSettings && (
          <button
            type="button"
            class="danger"
            disabled={data.count === 0}
            onClick={() => setDialog({ action: "remove", selection: { allMatching: "" } })}
          >
            Delete all
          </button>
        )}
        {family && (
          <button type="button" class="primary" onClick={() => setDialog("send")}>
            Send a message
          </button>
        )}
      </header>
      <Problem>{error}</Problem>
      {data && (
        <>
          {!failures && (
            <section class="summary" aria-label="Summary">
              <Figures figures={{ Messages: format.count(data.count), Size: format.bytes(data.bytes) }} />
              <Charts points={data.points} countsArrivals={countsArrivals} />
            </section>
          )}
          {family && <Tabs family={family} route={route} />}
          {isSettings ? (
            <Settings queue={family.name} isPrivate={family.isPrivate} version={version} onDone={onDone} />
          ) : (
            <MessageList
              key={queue}
              queue={queue}
              route={route}
              showsReasons={Boolean(failures)}
              version={version}
              refresh={refresh}
              start={setDialog}
            />
          )}
        </>
      )}
      {dialog === "send" && family && (
        <SendDialog queue={family.name} transactional={family.transactional} onDone={onDone} onClose={onClose} />
      )}
      {dialog && dialog !== "send" && <JobDialog queue={queue} job={dialog} onDone={onJobDone} onClose={onClose} />}
    </>
  );
}
