import { ApiError, request } from "./api";
import { type Recording, streamPath } from "./cameras";
import { type Range, rfc3339 } from "./time/format";

/** A reply to HEAD has no words of its own. */
const REFUSALS = new Map([
  [400, "A download may cover at most 25 hours."],
  [404, "There is no video in this range."],
  [429, "Too many downloads are running. Try again soon."],
]);

function reword(error: unknown): never {
  throw error instanceof ApiError ? new ApiError(error.status, REFUSALS.get(error.status) ?? error.message) : error;
}

/** Saves a range: as several files if its codec or tracks change, since one MP4 cannot. Returns how many. */
export async function download(recording: Pick<Recording, "scope" | "stream">, { begin, end }: Range): Promise<number> {
  let files = 0;
  for (let from: string | undefined = "0"; from; files++) {
    const url: string = `${streamPath(recording)}/export.mp4?begin=${rfc3339(begin)}&end=${rfc3339(end)}&from=${from}`;
    // In this format the server need not read the range to answer.
    const head = await request(`${url}&format=fmp4`, { method: "HEAD" }).catch(reword);
    Object.assign(document.createElement("a"), { href: url, download: "" }).click();
    from = head.headers.get("Link")?.match(/[?&]from=(\d+)/)?.[1];
  }
  return files;
}
