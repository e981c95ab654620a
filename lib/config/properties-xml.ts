import { html } from '../text/markup.ts';

/** The text of a Hadoop configuration file. */
export function propertiesXml(values: Readonly<Record<string, string | number>>): string {
  const properties = Object.entries(values).map(
    ([name, value]) => html`  <property><name>${name}</name><value>${String(value)}</value></property>\n`,
  );
  return html`<configuration>\n${properties}</configuration>\n`.source;
}
