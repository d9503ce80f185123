/** The committed component, as it was transpiled with the package. */
declare module "gabion:std" {
  export const digest: string;
  /** Hex, by file name. */
  export const cores: Readonly<Record<string, string>>;
  export function instantiate(
    core: (file: string) => WebAssembly.Module | undefined,
    imports: object,
  ): Record<string, unknown>;
}
