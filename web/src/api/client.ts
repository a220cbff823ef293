import { createClient } from "graphql-ws";
import type { TypedDocumentString } from "../gql/graphql";

export type Operation<Result, Variables> = TypedDocumentString<Result, Variables>;

/** A failure in the server's own words, with the input that it is about. */
export class ApiError extends Error {
  constructor(
    message: string,
    readonly field?: string,
    readonly code?: string,
  ) {
    super(message);
  }
}

interface Answer<Result> {
  data?: Result;
  errors?: { message: string; extensions?: { code?: string; error_data?: { field?: string } } }[];
}

/** Keeps an integer that a double cannot hold as the digits that were sent. */
function keepDigits(_key: string, value: unknown, context?: { source?: string }) {
  return Number.isInteger(value) && !Number.isSafeInteger(value) ? (context?.source ?? value) : value;
}

export async function send<Result>(path: string, method: string, body?: object): Promise<Answer<Result>> {
  const json = body && !(body instanceof FormData);
  const response = await fetch(path, {
    method,
    headers: json ? { "Content-Type": "application/json" } : {},
    body: json ? JSON.stringify(body) : (body as FormData | undefined),
  }).catch(() => {
    throw new ApiError("Rouse does not answer. Check that the server is running.");
  });
  if (!response.headers.get("Content-Type")?.includes("json")) {
    throw new ApiError(`Something in front of Rouse answered with the status ${response.status}.`);
  }
  return JSON.parse(await response.text(), keepDigits);
}

export function unwrap<Result>({ data, errors }: Answer<Result>): Result {
  const error = errors?.[0];
  if (error) throw new ApiError(error.message, error.extensions?.error_data?.field, error.extensions?.code);
  return data as Result;
}

/** Runs an operation. Files in its variable `images` go as a multipart request. */
export async function request<Result, Variables>(operation: Operation<Result, Variables>, variables?: NoInfer<Variables>) {
  const query = operation.toString();
  const images = (variables as { images?: File[] } | undefined)?.images;
  if (!images?.length) return unwrap(await send<Result>("/graphql", "POST", { query, variables }));
  const form = new FormData();
  form.set("operations", JSON.stringify({ query, variables: { ...variables, images: images.map(() => null) } }));
  form.set("map", JSON.stringify(Object.fromEntries(images.map((_, i) => [i, [`variables.images.${i}`]]))));
  images.forEach((image, i) => form.set(String(i), image));
  return unwrap(await send<Result>("/graphql", "POST", form));
}

export const socket = createClient({
  url: `${location.origin.replace(/^http/, "ws")}/graphql`,
  lazyCloseTimeout: 10_000,
  retryAttempts: Infinity,
  shouldRetry: () => true,
  retryWait: (retries) => new Promise((resume) => setTimeout(resume, Math.min(500 * 2 ** retries, 10_000))),
});
