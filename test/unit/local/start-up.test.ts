import { statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { openDataFolder } from '../../../infra/local/data-folder.ts';
import { createEmulatorClients } from '../../../infra/local/emulator-clients.ts';
import { readLocalSettings, withEndpoints } from '../../../infra/local/local-settings.ts';
import { tempFolder } from '../../support/temp-folder.ts';

describe('the data folder', () => {
  it('is held by one stack at a time, and keeps its secrets for its owner alone', () => {
    const path = join(tempFolder(), 'new', 'data');
    const first = openDataFolder(path);
    const key = first.secret('admin-key');
    expect(first.secret('encryption-key')).not.toBe(key);
    expect(statSync(join(path, 'admin-key')).mode & 0o777).toBe(0o600);
    expect(() => openDataFolder(path)).toThrow('is in use by another stack');
    first.close();

    const second = openDataFolder(path);
    expect(second.secret('admin-key')).toBe(key);
    second.close();
  });

  it('cannot be a file', () => {
    const path = join(tempFolder(), 'file');
    writeFileSync(path, '');
    expect(() => openDataFolder(path)).toThrow(/cannot be used \(EEXIST.*--data/);
  });
});

describe('local settings', () => {
  it('have defaults that the environment overrides, unless it is empty', () => {
    const settings = readLocalSettings({ SUBTHREAD_LEASE_SECONDS: '', SUBTHREAD_MAX_RECEIVES: '2' });
    expect(settings).toMatchObject({ leaseSeconds: 5, maxReceives: 2, logLevel: 'WARN' });
    expect(settings.models.bedrock).toBeUndefined();
  });

  it("keep tools from the emulators' ports as well as the operator's", () => {
    const endpoints = { dynamodb: 'http://127.0.0.1:8000', sqs: 'http://127.0.0.1:8000', s3: 'https://localhost' };
    const { toolLoopback } = withEndpoints(readLocalSettings({ SUBTHREAD_TOOL_BLOCKED_PORTS: '5432' }), endpoints);
    expect(toolLoopback).toEqual({ allowed: true, exceptPorts: [5432, 8000, 443] });
  });

  it('refuse a root key that no header could carry', () => {
    expect(() => readLocalSettings({ SUBTHREAD_ADMIN_KEY: 'two words' })).toThrow(/^SUBTHREAD_ADMIN_KEY: /);
  });
});

it.each(['dynamodb', 'sqs', 's3'])('no clients are made without an emulator for %s', (service) => {
  const url = 'http://127.0.0.1:8000';
  const settings = withEndpoints(readLocalSettings({}), { dynamodb: url, sqs: url, s3: url, [service]: undefined });
  expect(() => createEmulatorClients(settings, AbortSignal.abort())).toThrow(`no emulator for ${service}`);
});
