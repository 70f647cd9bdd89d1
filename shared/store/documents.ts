import { parseJson } from '../contract/json.ts';
import type { Backend } from './backend.ts';
import { holds, IS_NEW } from './expressions.ts';
import { type ListFrom, type Listing, list } from './listing.ts';
import type { Format } from './schema.ts';
import type { Key } from './table.ts';

/** What the store adds to a document. `version` changes with every write. */
export interface Stamped {
  id: string;
  version: string;
  createdAt: number;
  updatedAt: number;
}

interface DocumentItem extends Key {
  version: string;
  json: string;
}

/** Small records that are replaced whole, on condition that nobody has changed them since they were read. */
export class Documents<Body> {
  readonly #backend: Backend;
  readonly #source: { partition: string; prefix: string };
  readonly #formatOf?: (body: Body) => Format;

  constructor(backend: Backend, partition: string, prefix = '', formatOf?: (body: Body) => Format) {
    this.#formatOf = formatOf;
    this.#backend = backend;
    this.#source = { partition, prefix };
  }

  async get(id: string): Promise<(Body & Stamped) | undefined> {
    const item = await this.#backend.table.get<DocumentItem>(this.#key(id));
    return item && parseJson<Body & Stamped>(item.json);
  }

  list(from?: ListFrom): Listing<Body & Stamped> {
    return list(this.#backend.table, this.#source, (item: DocumentItem) => parseJson<Body & Stamped>(item.json), from);
  }

  /** Undefined if it is no longer as `read`, or, with none read, if it exists by now. */
  async replace(id: string, body: Body, read: Stamped | undefined): Promise<(Body & Stamped) | undefined> {
    const { table, now, randomId } = this.#backend;
    const updatedAt = now();
    const document = { ...body, id, version: randomId(), createdAt: read?.createdAt ?? updatedAt, updatedAt };
    const item = {
      ...this.#key(id),
      v: this.#formatOf?.(body),
      ...this.attributesOf(id, body),
      version: document.version,
      json: JSON.stringify(document),
    };
    return (await table.put(item, read ? holds({ version: read.version }) : IS_NEW)) ? document : undefined;
  }

  /** False if it is no longer as `read`. */
  delete(read: Stamped): Promise<boolean> {
    return this.#backend.table.delete(this.#key(read.id), holds({ version: read.version }));
  }

  /** What a kind of document keeps on its item besides the JSON. */
  protected attributesOf(_id: string, _body: Body): object {
    return {};
  }

  #key(id: string): Key {
    return { pk: this.#source.partition, sk: this.#source.prefix + id };
  }
}
