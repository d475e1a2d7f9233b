import { follow, live } from "./live.js";
import { automaticVariables, tabs } from "./tabs.js";

const TOKEN = "antiphon.token";
const WANTED = {
  turnId: "Send a message first.",
  queuedMessageId: "Nothing is queued. Run the Queue tab first.",
  questionId: "The agent is not asking anything. Send it: Ask me which colour I like.",
  requestId: "The agent is not asking for access. Send it: Request network access to pkg.example.",
};

const linked = new URLSearchParams(location.hash.slice(1)).get("token");
if (linked) {
  localStorage.setItem(TOKEN, linked);
  history.replaceState(null, "", location.pathname);
}
document.getElementById("sign-in").addEventListener("submit", (event) => {
  event.preventDefault();
  localStorage.setItem(TOKEN, document.getElementById("token").value.trim());
  location.reload();
});

const authorization = { Authorization: `Bearer ${localStorage.getItem(TOKEN) ?? ""}` };
const endpoint = location.origin + location.pathname;
const socket = graphqlWs.createClient({
  url: endpoint.replace("http", "ws"),
  connectionParams: authorization,
  retryAttempts: 0, // Its retries would repeat the sequence that a subscription started from.
});

async function post(request, extraHeaders = {}) {
  const headers = new Headers({ "Content-Type": "application/json", ...authorization });
  for (const [name, value] of Object.entries(extraHeaders)) headers.set(name, value);
  return (await fetch(endpoint, { method: "POST", headers, body: JSON.stringify(request) })).json();
}

async function fetcher(request, { headers } = {}) {
  // Just after a change of tab, GraphiQL still has the last tab's syntax tree and operation name.
  const operations = GraphiQL.GraphQL.parse(request.query).definitions.filter((node) => node.operation);
  const operation = operations.find((node) => node.name?.value === request.operationName) ?? operations[0];
  const known = live.state ? automaticVariables(live.state) : {};
  const variables = { ...request.variables };
  for (const { variable, type } of operation?.variableDefinitions ?? []) {
    const name = variable.name.value;
    if (name in variables || !(name in known) || type.kind !== "NonNullType") continue;
    if (known[name] === undefined) return { hint: WANTED[name] };
    variables[name] = known[name];
  }
  const filled = { query: request.query, operationName: operation?.name?.value, variables };
  return operation?.operation === "subscription" ? socket.iterate(filled) : post(filled, headers);
}

// GraphiQL saves its tabs later than its editor. With no tabs saved, the editor's text would replace the first.
if (!localStorage.getItem("graphiql:tabState")) localStorage.removeItem("graphiql:query");

follow(post, socket);
ReactDOM.createRoot(document.getElementById("graphiql")).render(
  React.createElement(GraphiQL, { fetcher, defaultTabs: tabs, defaultEditorToolsVisibility: false }),
);
