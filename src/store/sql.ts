export type Value = string | number | null;
export type Row = Record<string, Value>;
export type Statement = readonly [text: string, values?: readonly Value[]];

/** All that the store asks of a database. Placeholders are `?`, and integers come back as numbers. */
export interface Sql {
  query(...statement: Statement): Promise<Row[]>;
  /** Runs the statements in one transaction, and gives each one's rows. */
  transaction(statements: readonly Statement[]): Promise<Row[][]>;
  /** A condition on `events.body` that holds when it is not a readable event. */
  readonly unreadableEvent: string;
  close(): Promise<void>;
}
