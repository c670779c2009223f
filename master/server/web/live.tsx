import type { ComponentChildren } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { capitalized } from '../../../shared/text.js';
import { type Query, withQuery } from './address.js';
import { parsePageData } from './page-data.js';
import { Alert, Empty } from './parts.js';
import { SIGNED_OUT_EVENT } from './sign-in.js';

const RETRY_MS = 3000;
const LOST = 'The master is not answering.';

interface Feed<Data> {
  data?: Data;
  problem?: string;
  /** The token does not reach it, so asking again is no use. */
  forbidden?: boolean;
}

/** A stream does not tell why it was refused; a plain request does. */
async function reasonFor(url: string): Promise<Omit<Feed<never>, 'data'>> {
  try {
    const response = await fetch(url);
    if (response.status === 401) dispatchEvent(new Event(SIGNED_OUT_EVENT));
    const { error = 'the master refused a live connection.' } = (await response.json()) as { error?: string };
    return { problem: capitalized(error), forbidden: response.status === 403 };
  } catch {
    return { problem: LOST };
  }
}

export function useFeed<Data>(url: string): Feed<Data> {
  const [feed, setFeed] = useState<Feed<Data>>({});
  useEffect(() => {
    let source: EventSource | undefined;
    let timer: number | undefined;
    const close = () => {
      clearTimeout(timer);
      source?.close();
      source = undefined;
    };
    // A browser allows six connections to a host, so a hidden tab gives its own back.
    const open = () => {
      close();
      if (document.hidden) return;
      const opened = (source = new EventSource(url));
      opened.onmessage = (event: MessageEvent<string>) => setFeed({ data: parsePageData(event.data) as Data });
      opened.onerror = () => {
        opened.close();
        timer = window.setTimeout(open, RETRY_MS);
        void reasonFor(url).then((reason) => {
          if (source !== opened) return;
          if (reason.forbidden) close();
          setFeed(({ data }) => (reason.forbidden ? reason : { data, ...reason }));
        });
      };
    };
    open();
    document.addEventListener('visibilitychange', open);
    return () => {
      close();
      document.removeEventListener('visibilitychange', open);
    };
  }, [url]);
  return feed;
}

interface LiveProps<Data> {
  /** Under /api/v1. */
  path: string;
  query?: Query;
  children: (data: Data) => ComponentChildren;
}

/** Draws the master's answer, and again whenever it pushes a new one. */
export function Live<Data>({ path, query, children }: LiveProps<Data>) {
  const { data, problem, forbidden } = useFeed<Data>(withQuery(`api/v1/${path}`, query));
  if (data === undefined) {
    if (!problem) return <p class="quiet">Loading…</p>;
    return <Empty title="Nothing to show">{forbidden ? problem : `${problem} This page keeps trying.`}</Empty>;
  }
  return (
    <>
      <Alert text={problem && `${problem} These are the last figures it sent; this page keeps trying.`} />
      {children(data)}
    </>
  );
}
