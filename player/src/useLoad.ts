import { useEffect, useState } from "preact/hooks";
import { explain } from "./api";

export interface Loaded<T> {
  /** The latest answer for the current inputs. It stays while a refresh fails. */
  value?: T;
  error?: string;
  reload(): void;
}

/** Calls load whenever the inputs change, and again refreshMs after each answer. */
export function useLoad<T>(load: (signal: AbortSignal) => Promise<T>, inputs: unknown[], refreshMs?: number): Loaded<T> {
  const key = JSON.stringify(inputs);
  const [state, setState] = useState<{ key: string; value?: T; error?: string }>({ key });
  const [round, setRound] = useState(0);
  const reload = () => setRound((count) => count + 1);

  useEffect(() => {
    const abort = new AbortController();
    let timer: number | undefined;
    const settle = (outcome: { value?: T; error?: string }) => {
      if (abort.signal.aborted) return;
      setState((old) => ({ key, value: old.key === key ? old.value : undefined, ...outcome }));
      if (refreshMs) timer = setTimeout(reload, refreshMs);
    };
    load(abort.signal).then(
      (value) => settle({ value }),
      (error) => settle({ error: explain(error) }),
    );
    return () => {
      abort.abort();
      clearTimeout(timer);
    };
  }, [key, round]);

  return state.key === key ? { value: state.value, error: state.error, reload } : { reload };
}
