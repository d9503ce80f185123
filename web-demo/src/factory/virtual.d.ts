/** Made by `vite.config.js` from the `examples` directory. */
declare module "virtual:examples" {
  const examples: import("./workspace.js").Example[];
  export default examples;
}
