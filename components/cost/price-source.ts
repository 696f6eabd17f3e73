// Reads a price list's rows, and keeps them on this machine for a day.
import { createHash, randomUUID } from "node:crypto";
import * as fs from "node:fs/promises";
import * as path from "node:path";
import type { PipelinePolicy } from "@azure/core-rest-pipeline";
import { type ClientOptions, Http, parseJson } from "../cloud/http";
import { localFolder } from "../cloud/local-folder";

const DAY_MS = 24 * 3_600_000;
/** Raise this when the rows that are kept change their form. */
const CACHE_FORMAT = 1;
/** A server that stands in for a price list, such as the sandbox, says in this header what its prices are. */
const NOTE_HEADER = "muster-price-note";

interface Listing<Row> {
  readAt: number;
  rows: Row[];
  note?: string;
}

export interface PriceQuery<Body, Row> {
  url: URL;
  /** What decides the rows that are kept, beside the URL. */
  variant?: string;
  /** What to keep of a page, and where the next one is. */
  read(body: Body): { rows: Row[]; next?: URL };
}

export class PriceSource {
  note?: string;
  private readonly http: Http;
  private readonly folder: string;
  private readonly listings = new Map<string, Promise<Listing<unknown>>>();

  constructor(credentials: PipelinePolicy, options: ClientOptions) {
    this.http = new Http(async () => credentials, { ...options, concurrency: 16, reuseReads: false });
    this.folder = path.join(localFolder(options.env), "prices");
  }

  /** The rows of all pages, or an error. */
  async rows<Body, Row>(query: PriceQuery<Body, Row>): Promise<Row[]> {
    const key = createHash("sha256").update(`${CACHE_FORMAT} ${query.url.href} ${query.variant}`).digest("hex");
    const listing = this.listings.get(key) ?? this.cachedOrRead(path.join(this.folder, `${key}.json`), query);
    this.listings.set(key, listing);
    const { rows, note } = await listing;
    this.note ??= note;
    return rows as Row[];
  }

  private async cachedOrRead<Body, Row>(file: string, query: PriceQuery<Body, Row>): Promise<Listing<Row>> {
    const cached = parseJson(await fs.readFile(file, "utf8").catch(() => "")) as Listing<Row> | undefined;
    const age = this.http.clock.now() - Number(cached?.readAt);
    if (cached && age >= 0 && age < DAY_MS) return cached;
    const listing = await this.readPages(query);
    // An empty answer may be the list's own fault. A cache that cannot be written only costs time.
    if (listing.rows.length > 0) await writeAtomically(file, JSON.stringify(listing)).catch(() => undefined);
    return listing;
  }

  private async readPages<Body, Row>(query: PriceQuery<Body, Row>): Promise<Listing<Row>> {
    const listing: Listing<Row> = { readAt: this.http.clock.now(), rows: [] };
    const visited = new Set<string>();
    for (let url: URL | undefined = query.url; url;) {
      if (url.origin !== query.url.origin) throw new Error(`the price list's next page is on ${url.origin}`);
      if (visited.has(url.href)) throw new Error("the price list's pages go round in a circle");
      visited.add(url.href);
      const { body, header } = await this.http.send<Body>({ method: "GET", url });
      if (body === undefined) throw new Error("the price list gave an empty answer");
      const page: ReturnType<typeof query.read> = query.read(body);
      listing.rows.push(...page.rows);
      listing.note = header(NOTE_HEADER);
      url = page.next;
    }
    return listing;
  }
}

/** Renames a finished file into place, since other runs may read it at any time. */
async function writeAtomically(file: string, text: string): Promise<void> {
  const draft = `${file}.${randomUUID()}`;
  await fs.mkdir(path.dirname(file), { recursive: true });
  await fs.writeFile(draft, text);
  await fs.rename(draft, file);
}
