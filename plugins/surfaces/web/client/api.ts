import { useEffect, useState } from "preact/hooks";

export class ApiError extends Error {
  /** 0 if the server did not answer. */
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

/** GETs JSON, or POSTs `body`. Throws an `ApiError` with the server's own message. */
export async function api<Data>(path: string, body?: unknown, init?: RequestInit): Promise<Data> {
  const post = body !== undefined && {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  };
  const response = await fetch(path, { ...post, ...init }).catch(() => {
    throw new ApiError(0, "Probe's server does not answer. Is it still running?");
  });
  if (response.ok) return response.json();

  const failure = await response.json().catch(() => ({}));
  throw new ApiError(response.status, failure.error ?? response.statusText);
}

export interface Loaded<Data> {
  data?: Data;
  error?: Error;
}

/** Loads `path` if there is one, and again whenever `revision` changes. Meanwhile what it had from that path stays. */
export function useApi<Data>(path: string | undefined, revision?: unknown): Loaded<Data> {
  const [loaded, setLoaded] = useState<Loaded<Data> & { path: string }>();

  useEffect(() => {
    if (path === undefined) return undefined;

    const left = new AbortController();
    api<Data>(path, undefined, { signal: left.signal }).then(
      (data) => left.signal.aborted || setLoaded({ path, data }),
      (error) => left.signal.aborted || setLoaded({ path, error }),
    );
    return () => left.abort();
  }, [path, revision]);

  return loaded && loaded.path === path ? loaded : {};
}
