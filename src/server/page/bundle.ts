/** The built page. The path works from both src/ and dist/. */
import { readFileSync } from "node:fs";

const read = (path: string): string => readFileSync(new URL(`../../../dist/web/${path}`, import.meta.url), "utf8");

export function readExportBundle(): { script: string; style: string } {
  return { script: read("export/page.js"), style: read("export/page.css") };
}

export interface ServedBundle {
  /** The files that the document names. The script asks for the others when it needs them. */
  script: string;
  styles: string[];
  /** By name. Each name holds a digest of its text, so a browser can keep the file for good. */
  files: Map<string, string>;
}

export function readServedBundle(): ServedBundle {
  const chunks = Object.values<{ file: string; css?: string[]; isEntry?: true }>(
    JSON.parse(read("served/manifest.json")),
  );
  const { file = "", css = [] } = chunks.find(({ isEntry }) => isEntry) ?? {};
  const names = chunks.flatMap((chunk) => [chunk.file, ...(chunk.css ?? [])]);
  return { script: file, styles: css, files: new Map(names.map((name) => [name, read(`served/${name}`)])) };
}
