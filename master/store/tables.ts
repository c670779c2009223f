import type Sqlite from 'better-sqlite3';
import type { Database } from './database.js';

/** Some of the store's tables. Most hold a row as JSON in one column. */
export abstract class Tables {
  /** By their texts, which are few. */
  private readonly statements = new Map<string, Sqlite.Statement>();

  constructor(protected readonly database: Database) {}

  atomically<Result>(action: () => Result): Result {
    // Otherwise one that reads first would fail at once if the writing thread had committed in between.
    return this.database.transaction(action).immediate();
  }

  protected run(statement: string, ...values: unknown[]): void {
    this.prepared(statement).run(...values);
  }

  /** The first column of each row. */
  protected column<Value>(query: string, ...values: unknown[]): Value[] {
    return this.prepared(query)
      .pluck()
      .all(...values) as Value[];
  }

  protected rows<Row>(query: string, ...values: unknown[]): Row[] {
    return this.column<string>(query, ...values).map((text) => JSON.parse(text) as Row);
  }

  private prepared(text: string): Sqlite.Statement {
    const statement = this.statements.get(text) ?? this.database.prepare(text);
    this.statements.set(text, statement);
    return statement;
  }
}
