import { isMap, isNode, isPair, isScalar, isSeq, LineCounter, parseDocument, visit } from "yaml";
import { isRecord } from "../core/rules/json.js";
import { CouncilError, getErrorMessage } from "../core/schema/errors.js";
import type { Environment } from "./environment.js";
import { translatePythonSettings } from "./python-settings.js";
import { SECTION_NAMES } from "./schema.js";
import {
  type LocateSetting,
  mapStrings,
  removeUnknownKeys,
  type SettingPath,
  type SettingsLayer,
  validateSettings,
} from "./validate.js";
import { normalizeSettingKey } from "./values.js";

/** A `${VAR}` that was expanded, and where. */
export interface VariableExpansion {
  path: string[];
  variable: string;
  /** It was the whole value, and not spliced into other text. */
  isWhole: boolean;
}

export interface SettingsFileLayer extends SettingsLayer {
  expansions: VariableExpansion[];
  locate: LocateSetting;
}

const VARIABLE_REFERENCE_PATTERN = /\$\{(\w+)(?::-([^}]*))?\}/g;

export function parseSettingsFile(name: string, content: string, environment: Environment): SettingsFileLayer {
  const lineCounter = new LineCounter();
  // YAML copied from a web page often has no-break spaces in its indentation or after its keys.
  const normalized = content
    .replace(/\r\n?/g, "\n")
    .replace(/^[ \u00a0-]*(\w+:\u00a0*)?/gm, (start) => start.replaceAll("\u00a0", " "));
  const document = parseDocument(normalized, { lineCounter, prettyErrors: false, merge: true });
  const refuse = (offset: number, problem: string): never => {
    const remedy =
      "Write `key: value`, indent with spaces, begin a comment with #, and quote text that contains `: ` or `{`.";
    throw new CouncilError(
      "invalid_settings",
      `${name}:${lineCounter.linePos(offset).line}: this is not valid YAML (${problem}). ${remedy}`,
    );
  };
  const [error] = document.errors;
  if (error) refuse(error.pos[0], error.message);

  visit(document, {
    // YAML reads the key `007` or the argument `1.10` as a number; the settings that want one parse it from the text.
    Scalar(_, node, ancestors) {
      const isInSchema = ancestors.some((pair) => isPair(pair) && isScalar(pair.key) && pair.key.value === "schema");
      if (typeof node.value === "number" && String(node.value) !== node.source && !isInSchema) node.value = node.source;
    },
    Alias(_, node, ancestors) {
      if (ancestors.includes(node.resolve(document) as never)) refuse(node.range?.[0] ?? 0, "an alias contains itself");
    },
  });

  let raw: unknown;
  try {
    raw = document.toJS();
  } catch (cause) {
    refuse(0, getErrorMessage(cause));
  }
  return readSettings(raw, environment, (path) => {
    const offset = Math.max(
      findYamlOffset(document.contents, path),
      findYamlOffset(document.contents, ["council", ...path]),
    );
    return `${name}:${lineCounter.linePos(offset).line}: ${path.join(".") || "the file"}`;
  });
}

/** Settings in the file's shape, from a file or from the library's caller. */
export function readSettings(raw: unknown, environment: Environment, locate: LocateSetting): SettingsFileLayer {
  const { translated, unmatched } = translatePythonSettings(liftSectionsOutOfCouncilKey(raw));
  // Unknown keys are removed first, so that a variable inside one is neither required nor checked for trust.
  const { known, warnings } = removeUnknownKeys(translated, locate);
  const expansions: VariableExpansion[] = [];
  const expand = (value: string, path: string[]): string =>
    value.replace(VARIABLE_REFERENCE_PATTERN, (reference, variable: string, defaultValue?: string) => {
      expansions.push({ path: path.map(normalizeSettingKey), variable, isWhole: reference === value });
      const found = environment.get(variable)?.value ?? defaultValue;
      // A missing key matters only to a run that uses its gateway, and is reported there.
      if (found !== undefined || normalizeSettingKey(path.at(-1) ?? "") === "api_key") return found ?? "";
      throw new CouncilError(
        "invalid_settings",
        `${locate(path)}: ${variable} is not set. Set it, or give a default as \${${variable}:-value}.`,
      );
    });
  return { ...validateSettings(mapStrings(known, expand), locate, warnings), expansions, locate, unmatched };
}

/** All the sections may be nested inside one top-level `council:` key. */
function liftSectionsOutOfCouncilKey(raw: unknown): unknown {
  const outerKey = isRecord(raw) ? Object.keys(raw).find((key) => normalizeSettingKey(key) === "council") : undefined;
  if (!isRecord(raw) || !outerKey || !isRecord(raw[outerKey])) return raw;
  const { [outerKey]: outer, ...sections } = raw;
  let council: Record<string, unknown> = {};
  for (const [key, value] of Object.entries(outer as object)) {
    if (normalizeSettingKey(key) === "council" && (isRecord(value) || value === null))
      council = { ...council, ...value };
    else if (normalizeSettingKey(key) !== "council" && SECTION_NAMES.includes(normalizeSettingKey(key)))
      sections[key] = value;
    else council[key] = value;
  }
  return { ...sections, council };
}

/** The offset in the file of the deepest part of the path that exists. */
function findYamlOffset(node: unknown, [step, ...rest]: SettingPath): number {
  if (isSeq(node)) {
    const item = node.items[Number(step)];
    return isNode(item) ? findYamlOffset(item, rest) || (item.range?.[0] ?? 0) : 0;
  }
  if (!isMap(node) || step === undefined) return 0;
  const pair = node.items.find(
    ({ key }) => isScalar(key) && normalizeSettingKey(String(key.value)) === normalizeSettingKey(String(step)),
  );
  return pair && isScalar(pair.key) ? findYamlOffset(pair.value, rest) || (pair.key.range?.[0] ?? 0) : 0;
}
