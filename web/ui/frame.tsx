import { Component, type ReactNode, useEffect, useLayoutEffect, useRef, useState } from "react";
import { readStored, writeStored } from "../lib/storage.js";
import { ErrorMessage } from "./parts.js";

export function Brand(): ReactNode {
  return (
    <>
      <svg viewBox="2 7 28 19" width="28" height="19" aria-hidden="true" fill="currentColor">
        <circle cx="5.5" cy="21" r="3" />
        <circle cx="10.8" cy="11.5" r="3" />
        <circle cx="21.2" cy="11.5" r="3" />
        <circle cx="26.5" cy="21" r="3" />
        <circle cx="16" cy="21" r="4" className="chair" />
      </svg>
      <span>llm-council</span>
    </>
  );
}

function ThemeSwitch(): ReactNode {
  const [theme, setTheme] = useState(() => readStored("localStorage", "theme"));
  useLayoutEffect(() => {
    if (theme) document.documentElement.dataset.theme = theme;
  }, [theme]);
  const flip = (): void => {
    const isDark = theme ? theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    const next = isDark ? "light" : "dark";
    setTheme(next);
    writeStored("localStorage", "theme", next);
  };
  return (
    <button type="button" className="theme" onClick={flip} aria-label="Switch between light and dark">
      <svg viewBox="0 0 20 20" width="18" height="18" aria-hidden="true">
        <circle cx="10" cy="10" r="8" fill="none" stroke="currentColor" strokeWidth="1.5" />
        <path d="M10 2a8 8 0 0 1 0 16z" fill="currentColor" />
      </svg>
    </button>
  );
}

/** A view that cannot be drawn must not take the navigation with it. */
class ErrorBoundary extends Component<{ children: ReactNode }, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError(cause: Error): { error: Error } {
    return {
      error: new Error(`This view could not be drawn (${cause.message}). \`llm-council show RUN\` prints a run.`),
    };
  }

  override render(): ReactNode {
    return this.state.error ? <ErrorMessage error={this.state.error} /> : this.props.children;
  }
}

export function PageLayout({
  header,
  path,
  children,
}: {
  header: ReactNode;
  path?: string;
  children: ReactNode;
}): ReactNode {
  const main = useRef<HTMLElement>(null);
  const shown = useRef(path);
  // As after a real page load, the keyboard starts from the new page's top, unless that page took the focus itself.
  useEffect(() => {
    if (shown.current !== path && !main.current?.contains(document.activeElement))
      main.current?.focus({ preventScroll: true });
    shown.current = path;
  }, [path]);
  return (
    <>
      <header className="masthead">
        {header}
        <ThemeSwitch />
      </header>
      <main ref={main} tabIndex={-1}>
        <ErrorBoundary key={path}>{children}</ErrorBoundary>
      </main>
    </>
  );
}
