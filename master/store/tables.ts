import type { Database } from './database.js';

/** Some of the store's tables. Most hold a row as JSON in one column. */
export abstract class Tables {
  constructor(protected readonly database: Database) {}

  atomically<Result>(action: () => Result): Result {
    // Otherwise one that reads first would fail at once if the writing thread had committed in between.
    return this.database.transaction(action).immediate();
  }

  protected run(statement: string, ...values: unknown[]): void {
    this.database.prepare(statement).run(...values);
  }

  /** The first column of each row. */
  protected column<Value>(query: string, ...values: unknown[]): Value[] {
    const statement = this.database.prepare<unknown[], Value>(query).pluck();
    return statement.all(...values);
  }

  protected rows<Row>(query: string, ...values: unknown[]): Row[] {
    return this.column<string>(query, ...values).map((text) => JSON.parse(text) as Row);
  }
}
