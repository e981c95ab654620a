const MOST_REPORT_CHARACTERS = 4096;
const MOST_LINE_CHARACTERS = 1024;

/** Looks through a health script's stdout for a line that starts with ERROR, and keeps little of it. */
export class ScriptOutput {
  private beginning = '';
  private characters = 0;
  private unfinishedLine = '';
  private firstError: string | undefined;

  add(text: string): void {
    this.characters += text.length;
    this.beginning += text.slice(0, MOST_REPORT_CHARACTERS - this.beginning.length);
    if (this.firstError !== undefined) return;
    const lines = (this.unfinishedLine + text).split('\n');
    this.unfinishedLine = lines.pop()?.slice(0, MOST_LINE_CHARACTERS) ?? '';
    this.firstError = lines.find(isError)?.slice(0, MOST_LINE_CHARACTERS);
  }

  /** Empty if no line is an error. Otherwise the whole output, or just that line if the output is long. */
  get report(): string {
    const error = this.firstError ?? (isError(this.unfinishedLine) ? this.unfinishedLine : undefined);
    if (error === undefined) return '';
    return (this.characters > MOST_REPORT_CHARACTERS ? error : this.beginning).trim();
  }
}

const isError = (line: string): boolean => /^\uFEFF?ERROR/.test(line);
