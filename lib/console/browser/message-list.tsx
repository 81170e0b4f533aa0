import { useEffect, useState } from "preact/hooks";
import type { Job } from "./dialogs.js";
import * as format from "./format.js";
import { type Listed, type Page, useMessagePage } from "./message-page.js";
import { JobButtons, MessagePanel } from "./message-panel.js";
import { Badge, moveInRows, PageLink, Problem, useSubmit } from "./parts.js";
import { go, href, type Route } from "./route.js";

interface Props {
  queue: string;
  route: Route;
  /** For refused messages and dead letters. */
  showsReasons: boolean;
  /** Changes when the queue's messages have been changed from here. */
  version: number;
  refresh(): void;
  start(job: Job): void;
}

function Finder({ queue, route, refresh }: Pick<Props, "queue" | "route" | "refresh">) {
  const search = useSubmit(({ text }) => go({ queue, search: text("search") }));
  const jump = useSubmit(({ text }) => {
    const id = BigInt(text("id"));
    go({ queue, from: id > 1n ? String(id - 1n) : undefined, message: String(id) });
  });
  return (
    <>
      <form class="grow" onSubmit={search.onSubmit}>
        <input
          key={route.search}
          type="search"
          name="search"
          aria-label="Search messages"
          placeholder="Search labels and bodies  ( / )"
          defaultValue={route.search}
        />
      </form>
      <form onSubmit={jump.onSubmit}>
        <input
          name="id"
          aria-label="Go to lookup id"
          placeholder="Go to lookup id"
          required
          pattern=" *\d{1,20} *"
          autocomplete="off"
        />
      </form>
      <button type="button" onClick={refresh}>
        Refresh
      </button>
    </>
  );
}

function Pager({ route, page: { messages, next, isLoading } }: { route: Route; page: Page }) {
  const base = { queue: route.queue, search: route.search };
  const [behind, ahead] = [route.from !== undefined, next !== null && !isLoading];
  const [hasEarlier, hasLater] = route.backwards ? [ahead, behind] : [behind, ahead];
  const earlier = (route.backwards && next) || messages[0]?.LookupId;
  const later = (!route.backwards && next) || messages.at(-1)?.LookupId;
  if (!hasEarlier && !hasLater) return null;
  return (
    <nav class="pager" aria-label="Pages">
      <span>In the order in which they would be received</span>
      <PageLink to={hasEarlier && href(base)}>First</PageLink>
      <PageLink to={hasEarlier && href({ ...base, from: earlier, backwards: "1" })}>Previous</PageLink>
      <PageLink to={hasLater && href({ ...base, from: later })}>Next</PageLink>
      <PageLink to={hasLater && href({ ...base, backwards: "1" })}>Last</PageLink>
    </nav>
  );
}

function Cells({ message, link, showsReasons }: { message: Listed; link: string; showsReasons: boolean }) {
  return (
    <>
      <td class="label">
        <a href={link}>{message.Label || <span class="faint">No label</span>}</a>
        {message.IsAuthenticated && <Badge tone="good">signed</Badge>}
        {message.PrivLevel > 0 && <Badge tone="accent">private</Badge>}
        {message.AbortCount > 0 && <Badge tone="warn">aborted {message.AbortCount}×</Badge>}
      </td>
      {showsReasons ? (
        <td class="main wraps">
          {message.reason}
          <div class="faint">For {message.destination}</div>
        </td>
      ) : (
        <td class="main code faint">{message.PrivLevel > 0 ? "••••••" : message.Body}</td>
      )}
      <td class="number">{format.bytes(message.BodyLength)}</td>
      <td class="number">{message.Priority}</td>
      <td class="number">{format.time(message.ArrivedTime)}</td>
      <td class="number code faint">{message.LookupId}</td>
    </>
  );
}

export function MessageList({ queue, route, showsReasons, version, refresh, start }: Props) {
  const page = useMessagePage(queue, route, version);
  const { messages, isLoading } = page;
  const { search = "" } = route;
  const [chosen, setChosen] = useState<readonly string[] | "all">([]);
  useEffect(() => setChosen([]), [route.from, route.backwards, search, version]);
  const ids = messages.map(({ LookupId }) => LookupId);
  const lookupIds = ids.filter((id) => chosen === "all" || chosen.includes(id));
  const selection = chosen === "all" ? { allMatching: search } : { lookupIds };
  const isPageChosen = ids.length > 0 && lookupIds.length === ids.length;
  const everything = search ? "all matches" : "the whole queue";
  const toggle = (id: string) =>
    setChosen(lookupIds.includes(id) ? lookupIds.filter((each) => each !== id) : [...lookupIds, id]);

  const closePanel = () => {
    document.querySelector<HTMLElement>("tr[aria-current] a")?.focus();
    go({ ...route, message: undefined });
  };
  useEffect(() => {
    const onKey = ({ key }: KeyboardEvent) =>
      key === "Escape" && !document.querySelector("dialog[open]") && closePanel();
    if (route.message) addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, [route]);

  return (
    <section class="card" aria-label="Messages">
      <div class="toolbar">
        {lookupIds.length === 0 ? (
          <Finder queue={queue} route={route} refresh={refresh} />
        ) : (
          <>
            <span class="grow">
              Selected: <b>{chosen === "all" ? everything : format.messages(lookupIds.length)}</b>
              {isPageChosen && chosen !== "all" && (page.next || route.from) && (
                <button type="button" class="plain" onClick={() => setChosen("all")}>
                  Select {everything}
                </button>
              )}
            </span>
            <JobButtons start={(action) => start({ action, selection })} />
          </>
        )}
      </div>
      <Problem>{page.error}</Problem>
      <div class="scroller" hidden={messages.length === 0}>
        <table onKeyDown={moveInRows}>
          <thead>
            <tr>
              <th class="choice">
                <input
                  type="checkbox"
                  aria-label="Select this page"
                  checked={isPageChosen}
                  onChange={() => setChosen(isPageChosen ? [] : ids)}
                />
              </th>
              <th>Label</th>
              <th>{showsReasons ? "Reason and destination" : "Body"}</th>
              {["Size", "Priority", "Arrived", "Lookup id"].map((name) => (
                <th key={name} class="number">
                  {name}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {messages.map((message) => {
              const id = message.LookupId;
              return (
                <tr key={id} aria-current={id === route.message || undefined}>
                  <td class="choice">
                    <input
                      type="checkbox"
                      aria-label={`Select ${id}`}
                      checked={lookupIds.includes(id)}
                      onChange={() => toggle(id)}
                    />
                  </td>
                  <Cells message={message} link={href({ ...route, message: id })} showsReasons={showsReasons} />
                </tr>
              );
            })}
          </tbody>
        </table>
      </div>
      {isLoading && search && <p class="empty">Searching…</p>}
      {!isLoading && !page.error && messages.length === 0 && (
        <p class="empty">
          {search ? "No message matches." : route.from ? "There are no more messages." : "There are no messages here."}
        </p>
      )}
      <Pager route={route} page={page} />
      {route.message && (
        <MessagePanel key={route.message} queue={queue} lookupId={route.message} start={start} onClose={closePanel} />
      )}
    </section>
  );
}
