import { render } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { session, useCall } from "./calls.js";
import type { Outcome } from "./dialogs.js";
import * as format from "./format.js";
import { Badge, Field, Problem, useSubmit } from "./parts.js";
import { QueueList } from "./queue-list.js";
import { FAILURE_QUEUES, QueuePage } from "./queue-page.js";
import { href, useRoute } from "./route.js";

const THEME = "mqoa.theme";
const TOAST_MS = 6000;

function applyTheme(): void {
  document.documentElement.dataset.theme = localStorage.getItem(THEME) ?? "";
}

/** Switching back to the system's theme follows the system again. */
function switchTheme(): void {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const wanted = (localStorage.getItem(THEME) ?? system) === "dark" ? "light" : "dark";
  if (wanted === system) localStorage.removeItem(THEME);
  else localStorage.setItem(THEME, wanted);
  applyTheme();
}

function SignIn({ wasRefused }: { wasRefused: boolean }) {
  const { onSubmit } = useSubmit(({ text }) => session.signIn(text("token")));
  return (
    <main class="sign-in">
      <form class="card padded" onSubmit={onSubmit}>
        <h1>
          <img src="icon.svg" alt="" /> mqoa
        </h1>
        <Field
          label="Token"
          hint="mqoa serve prints a link with the token when it starts. The setting MQOA_CONSOLE_TOKEN makes one that lasts."
        >
          <input name="token" type="password" required autocomplete="current-password" />
        </Field>
        <Problem>{wasRefused && "That token is not the service's. It changes when the service restarts."}</Problem>
        <button type="submit" class="primary">
          Sign in
        </button>
      </form>
    </main>
  );
}

function Toast({ outcome, dismiss }: { outcome: Outcome | null; dismiss(): void }) {
  useEffect(() => {
    const timer = outcome && !outcome.isProblem ? window.setTimeout(dismiss, TOAST_MS) : undefined;
    return () => clearTimeout(timer);
  }, [outcome]);
  return (
    <div role="status">
      {outcome && (
        <p class={outcome.isProblem ? "toast problem" : "toast"}>
          {outcome.text}
          <button type="button" class="plain" onClick={dismiss}>
            Dismiss
          </button>
        </p>
      )}
    </div>
  );
}

function Console() {
  const route = useRoute();
  const { queue } = route;
  const [version, setVersion] = useState(0);
  const [outcome, setOutcome] = useState<Outcome | null>(null);
  const { data: status } = useCall("status", {}, { live: true, version });
  const main = useRef<HTMLElement>(null);
  // A journal or a subqueue is a tab of its queue's page.
  const page = queue?.startsWith("outgoing:") ? queue : queue?.split("+")[0];
  useEffect(() => {
    document.title = [queue, status?.computer, "mqoa"].filter(Boolean).join(" · ");
  }, [queue, status?.computer]);
  useLayoutEffect(() => {
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [page]);
  const counts = [status?.refused, status?.deadLetters, status?.transactionalDeadLetters];
  const countsArrivals = status?.countsArrivals ?? true;

  return (
    <>
      <header class="top">
        <a class="brand" href={href({})}>
          <img src="icon.svg" alt="" />
          mqoa <span class="faint">{status?.computer}</span>
        </a>
        <nav class="tabs" aria-label="Main">
          <a href={href({})} aria-current={FAILURE_QUEUES.has(queue ?? "") ? undefined : "page"}>
            Queues
          </a>
          {[...FAILURE_QUEUES].map(([name, { title }], index) => (
            <a key={name} href={href({ queue: name })} aria-current={name === queue ? "page" : undefined}>
              {title}
              {counts[index] ? <Badge tone="warn">{format.count(counts[index])}</Badge> : null}
            </a>
          ))}
        </nav>
        <button type="button" class="plain" onClick={switchTheme}>
          Switch theme
        </button>
        <button type="button" class="plain" onClick={() => session.signOut()}>
          Sign out
        </button>
      </header>
      <main ref={main} tabIndex={-1}>
        <Problem>{status?.health.status === "failing" && `The store is failing. ${status.health.reason}`}</Problem>
        {queue ? (
          <QueuePage
            key={page}
            queue={queue}
            route={route}
            countsArrivals={countsArrivals}
            version={version}
            refresh={() => setVersion((old) => old + 1)}
            report={setOutcome}
          />
        ) : (
          <QueueList route={route} countsArrivals={countsArrivals} />
        )}
      </main>
      <Toast outcome={outcome} dismiss={() => setOutcome(null)} />
    </>
  );
}

function App() {
  const [{ hasToken, wasRefused }, setAccess] = useState({ hasToken: session.token !== null, wasRefused: false });
  session.onChange = (hasToken, wasRefused) => setAccess({ hasToken, wasRefused });
  return hasToken ? <Console /> : <SignIn wasRefused={wasRefused} />;
}

/** The token must not stay in the address, where it would be copied along with a link. */
function takeToken(): void {
  if (!location.hash.startsWith("#token=")) return;
  session.signIn(location.hash);
  history.replaceState(null, "", location.pathname);
}

addEventListener("hashchange", takeToken);
addEventListener("keydown", (event) => {
  if (event.key !== "/" || (event.target as Element).closest("input:not([type=checkbox]), textarea, dialog")) return;
  event.preventDefault();
  document.querySelector<HTMLElement>("input[type=search]")?.focus();
});
takeToken();
applyTheme();
render(<App />, document.body);
