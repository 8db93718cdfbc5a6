import { lazy, type ReactNode, Suspense, useEffect } from "react";
import { useIsLocked } from "./lib/api.js";
import { useTitle } from "./lib/hooks.js";
import { pointAtButtons } from "./lib/point-at-buttons.js";
import { Link, navigate, useLocation } from "./lib/router.js";
import { AskPage } from "./pages/ask.js";
import { HistoryPage } from "./pages/history.js";
import { RunPage } from "./pages/run.js";
import { ApiTokenForm } from "./pages/unlock.js";
import { Brand, PageLayout } from "./ui/frame.js";
import { RewordContext } from "./ui/parts.js";

const HealthPage = lazy(async () => ({ default: (await import("./pages/health.js")).HealthPage }));
const StatsPage = lazy(async () => ({ default: (await import("./pages/stats.js")).StatsPage }));

const TABS = { "/": "Ask", "/runs": "History", "/stats": "Models", "/status": "Health" };

function Redirect({ to }: { to: string }): ReactNode {
  useEffect(() => navigate(to, { replace: true }), [to]);
  return null;
}

function NotFoundPage(): ReactNode {
  useTitle("No such page");
  return (
    <div className="narrow stack">
      <h1>There is no such page</h1>
      <p className="lede">
        You can <Link to="/">ask a question</Link>, or look for an earlier one in <Link to="/runs">History</Link>.
      </p>
    </div>
  );
}

const RUN_PATH_PATTERN = /^\/runs\/([^/]+)$/;

function pageForPath({ pathname, searchParams }: URL): ReactNode {
  const [, run] = RUN_PATH_PATTERN.exec(pathname) ?? [];
  if (run) return <RunPage run={run} startsFollowUp={searchParams.has("continue")} />;
  if (pathname === "/runs") return <HistoryPage query={searchParams} />;
  if (pathname === "/stats") return <StatsPage />;
  if (pathname === "/status") return <HealthPage />;
  if (pathname !== "/") return <NotFoundPage />;
  const earlier = searchParams.get("continue");
  return earlier ? <Redirect to={`/runs/${encodeURIComponent(earlier)}?continue`} /> : <AskPage />;
}

export function App(): ReactNode {
  const url = useLocation();
  const isLocked = useIsLocked();
  const header = (
    <>
      <Link to="/" className="brand">
        <Brand />
      </Link>
      <nav aria-label="Pages">
        {Object.entries(TABS).map(([path, name]) => (
          <Link key={path} to={path} aria-current={url.pathname === path ? "page" : undefined}>
            {name}
          </Link>
        ))}
      </nav>
    </>
  );
  // The runs of a conversation are one page, which stays as it is when another of them is opened.
  return (
    <PageLayout header={header} path={url.pathname.replace(RUN_PATH_PATTERN, "/runs/RUN")}>
      <RewordContext value={pointAtButtons}>
        <Suspense>{isLocked ? <ApiTokenForm /> : pageForPath(url)}</Suspense>
      </RewordContext>
    </PageLayout>
  );
}
