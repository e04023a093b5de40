import js from "@eslint/js";
import globals from "globals";

const message = "Users' text must stay text. Make elements with dom.js.";

export default [
  { ignores: ["page/third_party"] },
  js.configs.recommended,
  {
    linterOptions: { reportUnusedDisableDirectives: "error" },
    rules: {
      eqeqeq: "error",
      "no-eval": "error",
      "no-implied-eval": "error",
      "no-new-func": "error",
      "prefer-const": ["error", { destructuring: "all" }],
      "no-restricted-properties": ["error", ...["innerHTML", "outerHTML", "insertAdjacentHTML", "setHTMLUnsafe", "srcdoc"].map((property) => ({ property, message }))],
    },
  },
  { files: ["page/**"], languageOptions: { globals: globals.browser } },
  // A test also has functions that run in the page.
  { files: ["*.js", "tests/**"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
