/** `npm start`, with a real model on llama.cpp behind it. The arguments are those of `subthread dev`. */
import { SERVERS } from './rig/servers.ts';
import { MODEL } from './rig/weights.ts';

// The server ends when this process exits.
const server = await SERVERS['llama.cpp']({ window: 8_192 }).catch((error) => {
  console.error(error.message);
  return process.exit(1);
});
Object.assign(process.env, {
  SUBTHREAD_MODEL: `openai/${MODEL}`,
  OPENAI_BASE_URL: `${server.url}/v1`,
  // A key that the user has set is meant for OpenAI, not for this server.
  OPENAI_API_KEY: '',
});
process.argv.splice(2, 0, 'dev');
await import('../../infra/cli/main.ts');
