import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { readRecording } from '../../model/rig/recordings.ts';
import { SERVERS, type ServerName } from '../../model/rig/servers.ts';
import type { Reply } from '../../model/rig/tap.ts';
import { WIRES, type WireName } from '../../model/rig/wires.ts';
import { startWorld, type World } from '../../model/rig/world.ts';
import { scenesOf } from '../../model/scenes.ts';

const REMEDY = 'If the requests have changed on purpose, run "npm run record:model".';

const answers = (replies: Reply[]) => replies.filter(({ status }) => status === 200).length;

describe.each(Object.keys(WIRES) as WireName[])('recorded replies in the %s format', (wire) => {
  let world: World;
  let replies: Reply[];
  beforeAll(async () => {
    world = await startWorld(wire, () => {
      // A server repeats a refusal as often as it is asked, so the last reply answers all further requests.
      const { status, type, body } = replies[world.exchanges.length - 1] ?? replies.at(-1);
      return new Response(body, { status, headers: { 'content-type': type } });
    });
  });
  afterAll(() => world.close());

  describe.each(Object.keys(SERVERS) as ServerName[])('%s', (server) => {
    for (const { name, play } of scenesOf(server, wire)) {
      test(name, async () => {
        replies = (await readRecording(server, wire)).scenes[name];
        expect(replies, REMEDY).toBeDefined();
        world.exchanges.length = 0;

        await play(world, server, wire);
        expect(answers(world.exchanges.map(({ reply }) => reply)), REMEDY).toBe(answers(replies));
      });
    }
  });
});
