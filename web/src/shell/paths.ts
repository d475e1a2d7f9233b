/** The path under which the server is reached: "/", or a prefix such as "/ai/". Built scripts lie in its assets/. */
export const ROOT = import.meta.env.DEV ? "/" : new URL(/* @vite-ignore */ "..", import.meta.url).pathname;

export const chatPath = (conversationId: string) => `${ROOT}c/${conversationId}`;
