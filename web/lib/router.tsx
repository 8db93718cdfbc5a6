import { type ComponentProps, type MouseEvent, type ReactNode, useEffect, useSyncExternalStore } from "react";

function subscribeToNavigation(moved: () => void): () => void {
  addEventListener("popstate", moved);
  return () => removeEventListener("popstate", moved);
}

export function useLocation(): URL {
  return new URL(useSyncExternalStore(subscribeToNavigation, () => location.href));
}

/** Each page as it was last left, by its path. */
const lastVisits = new Map<string, { href: string; scrollY: number }>();

export function navigate(to: string, { replace = false }: { replace?: boolean } = {}): void {
  if (replace) history.replaceState(null, "", to);
  else {
    lastVisits.set(location.pathname, { href: location.href, scrollY });
    history.replaceState({ scrollY }, "");
    history.pushState(null, "", to);
    scrollTo(0, 0);
  }
  dispatchEvent(new PopStateEvent("popstate"));
}

/** Replaces a page that is gone with another, as that one was last left. */
export function returnTo(path: string): void {
  const { href = path, scrollY = 0 } = lastVisits.get(path) ?? {};
  history.replaceState({ scrollY }, "", href);
  dispatchEvent(new PopStateEvent("popstate"));
}

/** The browser restores the scroll too early, before the page has its data. */
export function useRestoredScroll(hasData: boolean): void {
  useEffect(() => {
    if (hasData && history.state?.scrollY !== undefined) scrollTo(0, history.state.scrollY);
  }, [hasData]);
}

export function Link({ to, ...props }: { to: string } & ComponentProps<"a">): ReactNode {
  const follow = (event: MouseEvent): void => {
    if (event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    navigate(to);
  };
  return <a href={to} onClick={follow} {...props} />;
}
