import { useEffect, useState } from "react";
import { createApollo } from "../api/client";
import { Refusal, refusalOf } from "../api/errors";
import { SignedInDocument } from "../generated/graphql";
import { Field, Form, Problem } from "../ui/Form";
import icon from "./icon.svg";

export function SignIn({ reason, onSignIn }: { reason?: string; onSignIn: (token: string) => void }) {
  const [hasTried, setTried] = useState(false);
  useEffect(() => void (document.title = "Antiphon"), []);

  async function check(token: string) {
    const refusal = new Refusal("UNAUTHENTICATED", "The server does not accept that token.");
    setTried(true);
    if (!/^[!-~]+$/.test(token)) throw refusal; // It would not fit in a header.
    try {
      await createApollo(token).query({ query: SignedInDocument });
    } catch (error) {
      throw refusalOf(error)?.code === refusal.code ? refusal : error;
    }
    onSignIn(token);
  }

  return (
    <main className="sign-in">
      <img src={icon} alt="" width={44} height={44} />
      <h1>Sign in to Antiphon</h1>
      <Form submit="Sign in" onSubmit={({ text }) => check(text("token").trim())}>
        <Field
          label="Token"
          hint={
            <>
              Whoever runs this server can make you one with <code>antiphon token create NAME</code>.
            </>
          }
        >
          <input name="token" type="password" autoComplete="current-password" required autoFocus />
        </Field>
        <Problem error={!hasTried && reason} />
      </Form>
    </main>
  );
}
