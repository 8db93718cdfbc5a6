/** `field` is the name of the nearest field that holds the text. It is empty for a field's own name. */
export type StringMapper = (text: string, field: string) => string;

/**
 * Changes every string that JSON would write for a value, the names of fields included. What does not change is not
 * copied, so the result is the value itself if nothing changed.
 */
export function mapStrings<T>(value: T, change: StringMapper): T {
  const ancestors = new Set<object>();
  const visit = (item: unknown, field: string): unknown => {
    if (typeof item === "string") return change(item, field);
    if (typeof item !== "object" || item === null || ArrayBuffer.isView(item) || ancestors.has(item)) return item;
    ancestors.add(item);
    const changed = visitObject(item, field);
    ancestors.delete(item);
    return changed;
  };
  const visitObject = (item: object, field: string): unknown => {
    if ("toJSON" in item && typeof item.toJSON === "function") {
      const written: unknown = item.toJSON();
      const changed = visit(written, field);
      return changed === written ? item : changed;
    }
    if (Array.isArray(item)) {
      const items = item.map((each) => visit(each, field));
      return items.every((each, index) => Object.is(each, item[index])) ? item : items;
    }
    let isSame = true;
    const entries = Object.entries(item);
    for (const entry of entries) {
      const [name, each] = entry;
      [entry[0], entry[1]] = [change(name, ""), visit(each, name)];
      isSame &&= entry[0] === name && Object.is(entry[1], each);
    }
    return isSame ? item : Object.fromEntries(entries);
  };
  return visit(value, "") as T;
}
