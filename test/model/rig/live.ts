import { afterAll, beforeAll, beforeEach, describe } from 'vitest';
import { type ModelServer, SERVERS, type ServerName } from './servers.ts';
import { WIRES, type WireName } from './wires.ts';
import { startWorld, type World } from './world.ts';

export interface Live {
  server: ServerName;
  wire: WireName;
  /** These two are there once the tests run. */
  world: World;
  version: string;
}

/** Declares `tests` once for each real server in each wire format. One server runs at a time. */
export function onEachServer(window: number, tests: (live: Live) => void): void {
  describe.each(Object.keys(SERVERS) as ServerName[])('%s', (server) => {
    let running: ModelServer;
    beforeAll(async () => {
      running = await SERVERS[server]({ window });
    });
    afterAll(() => running?.close());

    describe.each(Object.keys(WIRES) as WireName[])('%s', (wire) => {
      const live = { server, wire } as Live;
      beforeAll(async () => {
        live.version = running.version;
        live.world = await startWorld(wire, (path, request) => fetch(running.url + path, request));
      });
      afterAll(() => live.world?.close());
      beforeEach(({ onTestFailed }) => {
        const { exchanges } = live.world;
        exchanges.length = 0;
        onTestFailed(() => {
          for (const { request, reply } of exchanges)
            console.error(`${request}\n\nHTTP ${reply.status}\n${reply.body.slice(-1_500)}`);
        });
      });
      tests(live);
    });
  });
}
