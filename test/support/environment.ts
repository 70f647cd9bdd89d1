/** A copy of `env` that can reach no account and no provider. */
export function offlineEnvironment(env = process.env) {
  const kept = Object.entries(env).filter(
    ([name]) => !/^(AWS|OPENAI|ANTHROPIC|SUBTHREAD|CDK|OTEL|LANG(CHAIN|SMITH))_/.test(name),
  );
  return {
    ...Object.fromEntries(kept),
    AWS_ACCESS_KEY_ID: 'test',
    AWS_SECRET_ACCESS_KEY: 'test',
    AWS_REGION: 'us-east-1',
    AWS_EC2_METADATA_DISABLED: 'true',
    AWS_CONFIG_FILE: '/dev/null',
    AWS_SHARED_CREDENTIALS_FILE: '/dev/null',
    CDK_DISABLE_CLI_TELEMETRY: 'true',
  };
}
