/** How jco transpiles every component, when the package is built and when it runs. */
export const TRANSPILE_OPTIONS = {
  name: "provider",
  instantiation: /** @type {const} */ ({ tag: "sync" }),
  noTypescript: true,
  noNodejsCompat: true,
  base64Cutoff: 0,
};
