import { keepPreviousData, QueryCache, QueryClient, useMutation, useQuery } from "@tanstack/react-query";
import { useEffect, useEffectEvent, useRef, useState } from "react";
import { useSearchParams } from "wouter";
import { ApiError, request, socket, type Operation } from "./client";

export const queries: QueryClient = new QueryClient({
  defaultOptions: { queries: { retry: false, staleTime: 1000, networkMode: "always" }, mutations: { networkMode: "always" } },
  queryCache: new QueryCache({
    onError(error) {
      if (error instanceof ApiError && error.code === "Unauthorized") queries.setQueryData(["signed in"], false);
    },
  }),
});

/** How often a view that has no subscription looks again, in milliseconds. */
export const poll = { every: 5000 };

interface Options {
  every?: number;
  enabled?: boolean;
  /** Shows the last result while new variables load. */
  steady?: boolean;
}

export function useApi<Result, Variables>(operation: Operation<Result, Variables>, variables?: NoInfer<Variables>, options: Options = {}) {
  return useQuery({
    queryKey: ["api", operation.toString(), variables],
    queryFn: () => request(operation, variables),
    refetchInterval: options.every,
    enabled: options.enabled,
    placeholderData: options.steady ? keepPreviousData : undefined,
  });
}

/** Runs a change, and stays pending until what is on the screen has been read again. */
export function useChange<Input, Result>(change: (input: Input) => Promise<Result>, done?: (result: Result) => void) {
  return useMutation({
    mutationFn: change,
    async onSuccess(result) {
      await queries.invalidateQueries({ queryKey: ["api"] });
      done?.(result);
    },
  });
}

export function useSubscription<Result, Variables>(
  operation: Operation<Result, Variables>,
  variables: NoInfer<Variables>,
  receive: (result: Result) => void,
) {
  const next = useEffectEvent(receive);
  const key = JSON.stringify(variables);
  useEffect(
    () =>
      socket.subscribe<Result>(
        { query: operation.toString(), variables: JSON.parse(key) },
        {
          next: ({ data }) => data && next(data),
          // Reading again shows the cause, such as a revoked token.
          error: () => void queries.invalidateQueries({ queryKey: ["api"] }),
          complete() {},
        },
      ),
    [operation, key],
  );
}

/** Gives a function that calls `act` soon, and once however often it is called until then. */
export function useCoalesced(act: () => unknown, wait = 400) {
  const waiting = useRef(false);
  return () => {
    if (waiting.current) return;
    waiting.current = true;
    setTimeout(() => {
      waiting.current = false;
      act();
    }, wait);
  };
}

/** Gives `value` once it has stopped changing. */
export function useSettled<Value>(value: Value): Value {
  const [settled, setSettled] = useState(value);
  const key = JSON.stringify(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(JSON.parse(key)), 250);
    return () => clearTimeout(timer);
  }, [key]);
  return settled;
}

/** State that lives in the URL's query. Changing a filter goes back to the first page. */
export function useParam(name: string) {
  const [params, setParams] = useSearchParams();
  const set = (value?: string | null) => {
    const next = new URLSearchParams(location.search);
    next.delete("cursor");
    if (value) next.set(name, value);
    else next.delete(name);
    setParams(next, { replace: name !== "cursor" });
  };
  return [params.get(name) || undefined, set] as const;
}
