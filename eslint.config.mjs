// For the scripts in public/. The tools come from a folder outside the checkout.
import { createRequire } from "node:module";
import process from "node:process";

const require = createRequire(`${process.env.HOPSCOTCH_NODE_TOOLS}/`);
const { browser, worker, serviceworker } = require("globals");

export default [
  require("@eslint/js").configs.recommended,
  { files: ["public/chosen-files.js"], languageOptions: { globals: browser } },
  { files: ["public/offline.js"], languageOptions: { globals: serviceworker } },
  { files: ["public/start-worker.js"], languageOptions: { globals: { ...worker, wasm_bindgen: "readonly" } } },
];
