// The playground's two ways to the server.
export const TOKEN = "antiphon.token";
const PING_MS = 10_000;
const SILENCE_MS = 25_000;

const endpoint = location.origin + location.pathname;
const authorization = () => ({ Authorization: `Bearer ${localStorage.getItem(TOKEN) ?? ""}` });

export async function post(request, extraHeaders = {}) {
  const headers = new Headers({ "Content-Type": "application/json", ...authorization() });
  for (const [name, value] of Object.entries(extraHeaders)) headers.set(name, value);
  return (await fetch(endpoint, { method: "POST", headers, body: JSON.stringify(request) })).json();
}

/** A result's data. Its error is thrown, with the server's code. */
export function dataOf({ data, errors }) {
  if (errors) throw Object.assign(new Error(errors[0].message), { code: errors[0].extensions?.code });
  return data;
}

export function createSocket() {
  let silence;
  const socket = graphqlWs.createClient({
    url: endpoint.replace("http", "ws"),
    connectionParams: authorization,
    retryAttempts: 0, // Its retries would repeat the sequence that a subscription started from.
    keepAlive: PING_MS,
    on: { connecting: expectSound, message: expectSound, closed: () => clearTimeout(silence) },
  });
  // After sleep or a change of network, a dead socket can look open for minutes.
  function expectSound() {
    clearTimeout(silence);
    silence = setTimeout(() => socket.terminate(), SILENCE_MS);
  }
  return socket;
}
