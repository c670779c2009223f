import { badInput } from '../errors.js';

const ESCAPES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;', '\r': '&#13;' };
const NOT_IN_XML = /[^\t\n\r\x20-\uD7FF\uE000-\uFFFD\u{10000}-\u{10FFFF}]/u;

function escaped(text: string, key: string): string {
  if (NOT_IN_XML.test(text)) throw badInput(`${key} holds a character that XML cannot carry`);
  return text.replace(/[&<>"\r]/g, (character) => ESCAPES[character] ?? character);
}

function propertyLines(key: string, text: string): string[] {
  const [name, value] = [escaped(key, key), escaped(text, key)];
  return [
    // Hadoop ignores an empty <value>, but takes an empty attribute.
    value === '' ? '<property value="">' : '<property>',
    `  <name>${name}</name>`,
    ...(value === '' ? [] : [`  <value>${value}</value>`]),
    '</property>',
  ];
}

/** A whole file, from which Hadoop reads back exactly these raw values. */
export function formatConfiguration(properties: Readonly<Record<string, string | number | boolean>>): string {
  const lines = Object.entries(properties).flatMap(([key, value]) => propertyLines(key, String(value)));
  const body = lines.map((line) => `  ${line}\n`).join('');
  return `<?xml version="1.0" encoding="UTF-8"?>\n<configuration>\n${body}</configuration>\n`;
}

/** The root's end, whole or as `<configuration/>`, where only comments follow it. */
const ROOT_END = /(?:<\/configuration\s*>|(<configuration\b[^<>]*)\/>)(?=(?:\s|<!--(?:[^-]|-[^-])*-->)*$)/;

/** A file's own bytes with properties added at its end, where they override what it sets. `name` is for errors. */
export function extendConfiguration(file: Buffer, name: string, properties: Readonly<Record<string, string>>): Buffer {
  // One character a byte, and only ASCII added, so the file's encoding does not matter.
  const text = file.toString('latin1');
  if (!ROOT_END.test(text)) throw badInput(`${name} does not end in </configuration>`);
  const added = Object.entries(properties)
    .flatMap(([key, value]) => propertyLines(key, value))
    .join('\n')
    .replace(/\P{ASCII}/gu, (character) => `&#${String(character.codePointAt(0))};`);
  const extended = text.replace(
    ROOT_END,
    (_, start?: string) => `${start ? `${start}>` : ''}${added}\n</configuration>`,
  );
  return Buffer.from(extended, 'latin1');
}
