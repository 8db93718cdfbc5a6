/** The page and its assets. They hold nothing of any run, so they are served without the token. */
import { gzipSync } from "node:zlib";
import type { Context, Env, Hono } from "hono";
import { accepts } from "hono/accepts";
import { matchedRoutes } from "hono/route";
import { readServedBundle, type ServedBundle } from "./bundle.js";
import { buildContentSecurityPolicy, htmlDocument } from "./document.js";

const PAGE_PATHS = ["/", "/runs", "/runs/:id", "/stats", "/status"];
const PAGE_CSP = buildContentSecurityPolicy([
  "script-src 'self'",
  "style-src 'self'",
  "connect-src 'self'",
  "frame-ancestors 'none'",
]);

let bundle: ServedBundle | undefined;
const gzipped = new Map<string, Uint8Array<ArrayBuffer>>();

function loadBundle(): ServedBundle {
  bundle ??= readServedBundle();
  return bundle;
}

function sendPage(c: Context, status: 200 | 404): Response {
  const { script, styles } = loadBundle();
  const links = styles.map((name) => `<link rel="stylesheet" href="/assets/${name}">`);
  const page = htmlDocument({
    title: "llm-council",
    head: [...links, `<script type="module" src="/assets/${script}"></script>`].join("\n"),
    body: "<noscript>This page needs JavaScript.</noscript>",
  });
  return c.html(page, status, { "Content-Security-Policy": PAGE_CSP });
}

export function addPageRoutes<E extends Env>(app: Hono<E>): void {
  app.on("GET", PAGE_PATHS, (c) => sendPage(c, 200));
  app.get("/history", (c) => c.redirect("/runs"));

  // A person who mistypes an address is shown the page, which says so. A program still gets an error in JSON.
  app.use(async (c, next) => {
    const isBrowsing = c.req.method === "GET" && c.req.header("Accept")?.startsWith("text/html");
    const isRouted = matchedRoutes(c).some(({ method }) => method !== "ALL");
    return isBrowsing && !isRouted && !/^\/(v1|mcp)\b/.test(c.req.path) ? sendPage(c, 404) : next();
  });

  app.get("/assets/:name", (c) => {
    const name = c.req.param("name");
    const text = loadBundle().files.get(name);
    if (text === undefined) return c.text("There is no such file. Reload the page.", 404);
    const headers = {
      "Content-Type": `text/${name.endsWith(".css") ? "css" : "javascript"}; charset=utf-8`,
      "Cache-Control": "public, max-age=31536000, immutable",
      Vary: "Accept-Encoding",
    };
    if (accepts(c, { header: "Accept-Encoding", supports: ["gzip"], default: "identity" }) !== "gzip")
      return c.body(text, 200, headers);
    const bytes = gzipped.get(name) ?? new Uint8Array(gzipSync(text, { level: 9 }));
    gzipped.set(name, bytes);
    return c.body(bytes, 200, { ...headers, "Content-Encoding": "gzip" });
  });
}
