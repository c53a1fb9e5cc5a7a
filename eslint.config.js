import js from "@eslint/js";
import imports from "eslint-plugin-import-x";
import globals from "globals";

export default [
  js.configs.recommended,
  {
    languageOptions: { globals: globals.browser },
    plugins: { imports },
    rules: {
      eqeqeq: "error",
      "prefer-const": "error",
      "imports/named": "error",
      "imports/no-cycle": "error",
      "imports/no-unresolved": "error",
      // Users' text must stay text, so nothing may be parsed as HTML.
      "no-restricted-properties": [
        "error",
        { property: "innerHTML" },
        { property: "outerHTML" },
        { property: "insertAdjacentHTML" },
      ],
    },
  },
  {
    // These two modules notice a lost server and a change of person. Nothing may go around them.
    ignores: ["**/base/api.js", "**/base/person.js"],
    rules: { "no-restricted-globals": ["error", "fetch", "localStorage"] },
  },
];
