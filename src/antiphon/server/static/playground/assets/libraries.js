// scripts/build-playground copies these files from their packages. Without that copy they come from a CDN.
const FILES = {
  "graphiql@3.8.3/graphiql.min.css":
    "sha384-Mq3vbRBY71jfjQAt/DcjxUIYY33ksal4cgdRt9U/hNPvHBCaT2JfJ/PTRiPKf0aM",
  "react@18.3.1/umd/react.production.min.js":
    "sha384-DGyLxAyjq0f9SPpVevD6IgztCFlnMF6oW/XQGmfe+IsZ8TqEiDrcHkMLKI6fiB/Z",
  "react-dom@18.3.1/umd/react-dom.production.min.js":
    "sha384-gTGxhz21lVGYNMcdJOyq01Edg0jhn/c22nsx0kyqP0TxaV5WVdsSH1fSDUf5YJj1",
  "graphiql@3.8.3/graphiql.min.js": "sha384-HbRVEFG0JGJZeAHCJ9Xm2+tpknBQ7QZmNlO/DgZtkZ0aJSypT96YYGRNod99l9Ie",
  "graphql-ws@6.4.3/umd/graphql-ws.min.js":
    "sha384-J9+RiBNTZnsfSyI26ldex8XUST2gYrMyZYYym2CBSTaJJEZWfTJJO73bUGJPsw+1",
};
const PATIENCE_MS = 15_000;

const source = new URL(document.body.dataset.libraries, location.href);

/** Says whether they loaded. If not, the page says why. */
export async function loadLibraries() {
  // A firewall that drops packets gives no error for minutes.
  const timer = setTimeout(explain, PATIENCE_MS);
  try {
    await Promise.all(Object.entries(FILES).map(([path, integrity]) => load(source + path, integrity)));
    return true;
  } catch {
    explain();
    return false;
  } finally {
    clearTimeout(timer);
  }
}

function load(url, integrity) {
  const element = url.endsWith(".css")
    ? Object.assign(document.createElement("link"), { rel: "stylesheet", href: url })
    : Object.assign(document.createElement("script"), { src: url, async: false }); // They run in order.
  return new Promise((onload, onerror) => {
    document.head.append(Object.assign(element, { integrity, crossOrigin: "anonymous", onload, onerror }));
  });
}

function explain() {
  const advice =
    source.origin === location.origin
      ? "Check your connection, and reload."
      : "To have this server serve it, install Node 20.19 or later, run scripts/build-web, and reload. " +
        `The API works without it: POST to ${location.origin}${location.pathname}.`;
  const message = Object.assign(document.createElement("p"), { role: "alert" });
  message.append(`GraphiQL could not be loaded from ${source.host}. ${advice}`);
  document.getElementById("graphiql").replaceChildren(message);
}
