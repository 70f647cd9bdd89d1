import { whyUnavailable } from '../../shared/runtime/providers.ts';
import { type Environment, readSettings, type Settings, SettingsError } from '../../shared/runtime/settings.ts';
import { SESSIONS_PER_WORKER } from '../aws/worker-size.ts';

/** How the embedded stack differs from AWS, unless the environment says otherwise. */
const DEFAULTS = {
  SUBTHREAD_TABLE: 'subthread',
  SUBTHREAD_BUCKET: 'subthread',
  SUBTHREAD_SESSIONS_PER_WORKER: String(SESSIONS_PER_WORKER),
  SUBTHREAD_LEASE_SECONDS: '5',
  // Restarts are routine here, and each spends a receive.
  SUBTHREAD_MAX_RECEIVES: '10',
  SUBTHREAD_OVERDUE_SECONDS: '10',
  SUBTHREAD_PURGE_GRACE_SECONDS: '5',
  // More than one process can serve, so that a load test here never meets it.
  SUBTHREAD_RATE_LIMIT: '300000',
  SUBTHREAD_LOG_LEVEL: 'WARN',
  SUBTHREAD_TOOL_LOOPBACK: 'on',
};

/** Emulators file things by region, so following AWS_REGION would hide the data whenever it changed. */
const EMULATOR_REGION = 'us-east-1';

/**
 * Reads and checks the environment before anything is started or written.
 * The queue's URL, the emulators' addresses and the generated keys are filled in as they come to exist.
 */
export function readLocalSettings(env: Environment): Settings {
  const given = Object.fromEntries(Object.entries(env).filter(([, value]) => value));
  const settings = readSettings({ ...DEFAULTS, ...given, SUBTHREAD_QUEUE_URL: 'pending' });
  const { models, adminKey } = settings;
  const why = whyUnavailable(models, models.default);
  if (why) throw new SettingsError(`SUBTHREAD_MODEL: ${why}`);
  if (adminKey && 'value' in adminKey && !/^[!-~]+$/.test(adminKey.value)) {
    throw new SettingsError('SUBTHREAD_ADMIN_KEY: must be printable ASCII without spaces, as it is sent in a header');
  }
  if (settings.eventBus && !settings.endpoints.events) {
    throw new SettingsError('SUBTHREAD_EVENT_BUS: a local stack has no EventBridge; name one in SUBTHREAD_EVENTS_URL');
  }
  return { ...settings, region: EMULATOR_REGION };
}

/** Points the settings at the emulators, and keeps tools away from them. */
export function withEndpoints(settings: Settings, endpoints: Settings['endpoints']): Settings {
  const ports = Object.values(endpoints).flatMap((endpoint) => {
    if (!endpoint) return [];
    const { port, protocol } = new URL(endpoint);
    return Number(port || (protocol === 'https:' ? 443 : 80));
  });
  const exceptPorts = [...new Set([...settings.toolLoopback.exceptPorts, ...ports])];
  return { ...settings, endpoints, toolLoopback: { ...settings.toolLoopback, exceptPorts } };
}
