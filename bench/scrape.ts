type Labels = Record<string, string>;

/** One reading of a daemon's /metrics. */
export class Scrape {
  readonly series: { name: string; labels: Labels; value: number }[];
  readonly takenMs = performance.now();

  static async of(web: string, token?: string): Promise<Scrape> {
    const response = await fetch(`${web}/metrics`, { headers: token ? { authorization: `Bearer ${token}` } : {} });
    if (!response.ok) throw new Error(`${web}/metrics answered ${response.status}: ${await response.text()}`);
    return new Scrape(await response.text());
  }

  constructor(readonly text: string) {
    this.series = [...text.matchAll(/^(\w+)(?:\{(.*)\})? (\S+)$/gm)].map(([, name = '', labels = '', value]) => ({
      name,
      labels: Object.fromEntries([...labels.matchAll(/(\w+)="(.*?)"/g)].map((match) => match.slice(1))),
      value: Number(value),
    }));
  }

  /** Of the series that have these labels. Undefined if there is none. */
  sum(name: string, labels: Labels = {}): number | undefined {
    const wanted = Object.entries(labels);
    const found = this.series.filter(
      (series) => series.name === name && wanted.every(([label, value]) => series.labels[label] === value),
    );
    return found.length > 0 ? found.reduce((total, { value }) => total + value, 0) : undefined;
  }

  since(earlier: Scrape, name: string, labels: Labels = {}): number {
    return (this.sum(name, labels) ?? 0) - (earlier.sum(name, labels) ?? 0);
  }
}
