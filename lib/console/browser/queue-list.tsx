import { useState } from "preact/hooks";
import { call, type Input, type Result, useCall } from "./calls.js";
import { Charts, rateNames } from "./charts.js";
import * as format from "./format.js";
import { Badge, Check, Dialog, Field, Figures, moveInRows, PageLink, Problem, type Values } from "./parts.js";
import { go, href, type Route } from "./route.js";

type Sort = Input<"queues">["sort"];

const COLUMNS: readonly (readonly [Sort, string])[] = [
  ["Name", "Queue"],
  ["MessageCount", "Messages"],
  ["BytesInQueue", "Size"],
  ["OldestAge", "Oldest"],
];

export function StateBadge({ state }: { state: string }) {
  return (
    <Badge tone={state === "connected" ? "good" : state === "nonactive" ? "" : "warn"}>{format.state(state)}</Badge>
  );
}

function Amount({ value, as }: { value: number | undefined; as: (value: number) => string }) {
  return <td class={value ? "number" : "number faint"}>{value === undefined ? "–" : as(value)}</td>;
}

function QueueRow({ queue }: { queue: Result<"queues">["queues"][number] }) {
  const { Name, Kind, MessageCount, latest } = queue;
  return (
    <tr>
      <td class="main">
        <a href={href({ queue: Name })}>{Kind === "outgoing" ? queue.FormatName : Name}</a>
        {queue.Label && <span class="faint"> {queue.Label}</span>}
      </td>
      <Amount value={MessageCount} as={format.count} />
      <Amount value={queue.BytesInQueue} as={format.bytes} />
      <Amount value={MessageCount ? queue.OldestAge : undefined} as={format.age} />
      <Amount value={latest?.arrived} as={format.compact} />
      <Amount value={latest?.left} as={format.compact} />
      <td class="badges">
        <Badge>{Kind}</Badge>
        {queue.IsTransactional && <Badge tone="accent">transactional</Badge>}
        {queue.StateName && <StateBadge state={queue.StateName} />}
        {queue.Subqueues?.slice(0, 2).map((each) => (
          <a key={each.Name} class="badge warn" href={href({ queue: each.Name })}>
            {each.Name.slice(Name.length + 1)} {format.count(each.MessageCount)}
          </a>
        ))}
      </td>
    </tr>
  );
}

function NewQueue({ onClose }: { onClose(): void }) {
  const submit = async ({ text, has }: Values) => {
    const wanted = {
      name: text("name"),
      label: text("label"),
      isPrivate: !has("public"),
      transactional: has("transactional"),
    };
    go({ queue: await call("create", wanted) });
  };
  return (
    <Dialog title="New queue" action="Create" submit={submit} onClose={onClose}>
      <Field label="Name">
        <input name="name" required autocomplete="off" />
      </Field>
      <Field label="Label">
        <input name="label" autocomplete="off" />
      </Field>
      <Check name="transactional" label="Transactional (cannot be changed later)" />
      <Check name="public" label="Public: listed in the directory" />
    </Dialog>
  );
}

export function QueueList({ route, countsArrivals }: { route: Route; countsArrivals: boolean }) {
  const sort = COLUMNS.find(([key]) => key === route.sort)?.[0] ?? "Name";
  const request = { filter: route.filter ?? "", sort, page: Number(route.page) || 1 };
  const { data, error } = useCall("queues", request, { live: true });
  const [isCreating, setCreating] = useState(false);
  const toPage = (page: number) => href({ ...route, page: String(page) });
  return (
    <>
      <header class="title">
        <h1>Queues</h1>
        <button type="button" class="primary" onClick={() => setCreating(true)}>
          New queue
        </button>
      </header>
      <Problem>{error}</Problem>
      {data && (
        <>
          <section class="summary" aria-label="Summary">
            <Figures
              figures={{
                "In queues": format.count(data.totals.messages),
                "Waiting to be sent": format.count(data.totals.outgoing),
                "Oldest message": data.totals.messages ? format.age(data.totals.oldestAge) : "–",
                "Size of all": format.bytes(data.totals.bytes),
              }}
            />
            <Charts points={data.points} countsArrivals={countsArrivals} />
          </section>
          <section class="card" aria-label="Queues">
            <div class="toolbar">
              <input
                type="search"
                aria-label="Filter queues"
                placeholder="Filter by name or label  ( / )"
                defaultValue={route.filter}
                onInput={({ currentTarget }) =>
                  go({ sort: route.sort, filter: currentTarget.value }, { replace: true })
                }
              />
            </div>
            <div class="scroller">
              <table onKeyDown={moveInRows}>
                <thead>
                  <tr>
                    {COLUMNS.map(([key, name]) => (
                      <th
                        key={key}
                        class={key === "Name" ? "" : "number"}
                        aria-sort={key !== sort ? undefined : key === "Name" ? "ascending" : "descending"}
                      >
                        <a href={href({ filter: route.filter, sort: key })}>{name}</a>
                      </th>
                    ))}
                    {rateNames(countsArrivals).map((name) => (
                      <th key={name} class="number">
                        {name}/s
                      </th>
                    ))}
                    <th class="badges">Kind</th>
                  </tr>
                </thead>
                <tbody>
                  {data.queues.map((queue) => (
                    <QueueRow key={queue.Name} queue={queue} />
                  ))}
                </tbody>
              </table>
            </div>
            {data.found === 0 && <p class="empty">No queue has that in its name or label.</p>}
            {data.pages > 1 && (
              <nav class="pager" aria-label="Pages">
                <span>
                  {format.count(data.found)} queues, page {format.count(data.page)} of {format.count(data.pages)}
                </span>
                <PageLink to={data.page > 1 && toPage(data.page - 1)}>Previous</PageLink>
                <PageLink to={data.page < data.pages && toPage(data.page + 1)}>Next</PageLink>
              </nav>
            )}
          </section>
        </>
      )}
      {isCreating && <NewQueue onClose={() => setCreating(false)} />}
    </>
  );
}
