/** As the terminal writes it: `6ms`, `1.5s` or `2m3s`. */
export function duration(milliseconds: number): string {
  const tenths = Math.floor(milliseconds / 100);
  if (tenths < 10) return `${Math.max(0, milliseconds)}ms`;
  if (tenths < 600) return `${(tenths / 10).toFixed(1)}s`;
  return `${Math.floor(tenths / 600)}m${Math.floor(tenths / 10) % 60}s`;
}
