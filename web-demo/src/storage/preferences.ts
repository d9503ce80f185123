// Small choices that are no loss if the browser refuses to keep them.

export function preference(name: string): string | undefined {
  try {
    return localStorage.getItem(`gabion-${name}`) ?? undefined;
  } catch {
    return undefined;
  }
}

export function prefer(name: string, value: string): void {
  try {
    localStorage.setItem(`gabion-${name}`, value);
  } catch {
    // The choice then lasts as long as the page.
  }
}
