// A browser may forbid storage. What is set then lasts as long as the page.

export function recall(name: string): string | undefined {
  try {
    return localStorage.getItem(`heddle.${name}`) ?? undefined;
  } catch {
    return undefined;
  }
}

export function remember(name: string, value: string | undefined): void {
  try {
    if (value === undefined) localStorage.removeItem(`heddle.${name}`);
    else localStorage.setItem(`heddle.${name}`, value);
  } catch {
    // See above.
  }
}
