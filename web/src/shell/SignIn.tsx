import { useMutation, useQuery } from "@tanstack/react-query";
import { useEffect, type ReactNode } from "react";
import { useLocationProperty } from "wouter/use-browser-location";
import { send, unwrap } from "../api/client";
import { Directory, DirectoryContext } from "../api/directory";
import { useApi } from "../api/hooks";
import { Form, Secret } from "../ui/form";
import { Loaded, Notice, Skeleton } from "../ui/parts";
import logo from "./logo.svg";

const auth = async (method: string, proof?: object) => unwrap(await send<{ signed_in: boolean }>("/auth", method, proof)).signed_in;

/** Signs out. The reload drops the socket and everything that was read. */
export const signOut = () => auth("DELETE").then(() => location.assign("/"));

/** Shows its children to a browser that is signed in, and the way in to any other. */
export function Gate({ children }: { children: ReactNode }) {
  const signedIn = useQuery({ queryKey: ["signed in"], queryFn: () => auth("GET") });
  return <Loaded query={signedIn}>{(yes) => (yes ? <SignedIn>{children}</SignedIn> : <SignIn />)}</Loaded>;
}

function SignedIn({ children }: { children: ReactNode }) {
  const directory = useApi(Directory, {}, { every: 15_000 });
  return <Loaded query={directory}>{(data) => <DirectoryContext value={data}>{children}</DirectoryContext>}</Loaded>;
}

function SignIn() {
  const code = useLocationProperty(() => (location.pathname === "/sign-in" ? location.hash.slice(1) : ""));
  const { mutate, error } = useMutation({ mutationFn: (code: string) => auth("POST", { code }), onSuccess: () => location.replace("/") });
  useEffect(() => {
    if (code) mutate(code);
  }, [code, mutate]);
  if (code && !error) return <Skeleton />;
  return (
    <main className="sign-in stack">
      <img src={logo} alt="" width={40} height={40} />
      <h1>Sign in to Rouse</h1>
      <p className="muted">Open the one-time link that the server printed when it started, or paste a token.</p>
      {error && <Notice tone="bad">{error.message}</Notice>}
      <Form submit="Sign in" action={({ token }) => auth("POST", { token })} done={() => location.reload()}>
        <Secret
          name="token"
          label="Token"
          required
          autoFocus
          autoComplete="current-password"
          placeholder="rouse_…"
          hint="The browser keeps a cookie, and not the token."
        />
      </Form>
    </main>
  );
}
