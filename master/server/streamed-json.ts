/** One line of JSON, in parts that are fetched only as a reader takes them. */
export interface JsonParts {
  /** The same for the same answer. */
  version: string;
  parts: () => Iterable<string> | AsyncIterable<string>;
}

/** What an operation gives in place of an answer that is too large to build on the main thread. */
export class StreamedJson {
  /** `open` may give up, by throwing, once `isWanted` is false. */
  constructor(readonly open: (isWanted: () => boolean) => Promise<JsonParts>) {}
}
