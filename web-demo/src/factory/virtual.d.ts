/** Made by `vite.config.js` from the `examples` directory. */
declare module "virtual:examples" {
  const examples: import("./workspace.js").Origin[];
  export default examples;
}
