import { createClient } from "antiphon-client";
import { deleteItemAsync, getItemAsync, setItemAsync } from "./secrets";

const KEY = "antiphon.account";

export interface Account {
  url: string;
  token: string;
}

export const loadAccount = async () => JSON.parse((await getItemAsync(KEY)) ?? "null") as Account | null;

export const saveAccount = (account: Account | null) =>
  account ? setItemAsync(KEY, JSON.stringify(account)) : deleteItemAsync(KEY);

/** Throws unless the server accepts the token. */
export async function checkAccount(server: string, token: string): Promise<Account> {
  const base = server.trim().replace(/(\/graphql)?\/*$/, "");
  if (!/^https?:\/\//.test(base)) throw new Error("The server's address starts with https:// or http://.");
  const account = { url: `${base}/graphql`, token: token.trim() };
  await createClient(account).request("{ viewer { id } }");
  return account;
}
