import { type Configuration, type ReadOptions, resolveDocuments } from './configuration.js';
import { readDocument } from './definitions.js';

/** Each part starts on its own line, the first on line 2. */
export const site = (...parts: string[]) =>
  `<configuration xmlns:xi="http://www.w3.org/2001/XInclude">\n${parts.join('\n')}\n</configuration>\n`;

export const property = (name: string, value: string, final?: string) =>
  `<property><name>${name}</name><value>${value}</value>${final ? `<final>${final}</final>` : ''}</property>`;

export const includeOf = (href: string, fallback?: string) =>
  `<xi:include href="${href}">${fallback === undefined ? '' : `<xi:fallback>${fallback}</xi:fallback>`}</xi:include>`;

export const withFinals = (xml: string, keys: readonly string[]) =>
  keys.reduce((text, key) => text.replace(`<name>${key}</name>`, '$&<final>true</final>'), xml);

/** Reads a text as a file of that name would be read. Whatever it includes is missing. */
export function parseConfiguration(text: string, name: string, options?: ReadOptions): Configuration {
  return resolveDocuments([readDocument(text, name, () => undefined)], options);
}
