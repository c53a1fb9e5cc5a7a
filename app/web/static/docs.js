// Starting Swagger UI at /docs. It holds a token and responses, so it is emptied when the person
// changes, as the page is.

import { checkPerson, watchPerson } from "./base/person.js";

watchPerson();
addEventListener("unhandledrejection", (event) => {
  if (event.reason?.name === "AbortError") event.preventDefault(); // The page is loading again.
});

globalThis.SwaggerUIBundle({
  url: "/openapi.json",
  dom_id: "#swagger-ui",
  deepLinking: true,
  validatorUrl: null,
  requestInterceptor(request) {
    checkPerson();
    return request;
  },
});
