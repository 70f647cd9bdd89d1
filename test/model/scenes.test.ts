import { afterAll, test } from 'vitest';
import { onEachServer } from './rig/live.ts';
import { type Recording, writeRecording } from './rig/recordings.ts';
import { scenesOf, WINDOW } from './scenes.ts';

onEachServer(WINDOW, (live) => {
  const { server, wire } = live;
  const scenes = scenesOf(server, wire);
  const passed: Recording['scenes'] = {};

  for (const { name, play } of scenes) {
    test(name, async () => {
      await play(live.world, server, wire);
      passed[name] = live.world.exchanges.map(({ reply }) => reply);
    });
  }

  // A recording is replaced only by a whole one, so a failed or filtered run leaves `npm test` as it was.
  afterAll(async () => {
    if (!process.env.RECORD || Object.keys(passed).length < scenes.length) return;
    await writeRecording(server, wire, { version: live.version, scenes: passed });
  });
});
