import { type aws_apigateway as apigateway, Stack, type aws_s3 as s3 } from 'aws-cdk-lib';
import { BUCKET_CORS } from '../../shared/http/cors.ts';
import type { Config } from './config.ts';
import type { Functions } from './functions.ts';

/** The API's own `url` names its stage, which depends on the functions, and they depend on the bucket. */
function consoleOrigins(restApi: apigateway.RestApi, { domain }: Config): string[] {
  const { region, urlSuffix } = Stack.of(restApi);
  const hosts = [`${restApi.restApiId}.execute-api.${region}.${urlSuffix}`, ...(domain ? [domain.name] : [])];
  return hosts.map((host) => `https://${host}`);
}

/** Lets the pages that may call the API, the console among them, send signed requests to the bucket too. */
export function allowBrowsers(
  bucket: s3.Bucket,
  restApi: apigateway.RestApi,
  functions: Functions,
  config: Config,
): void {
  const allowedOrigins = [...config.browserOrigins, ...(functions.console ? consoleOrigins(restApi, config) : [])];
  if (allowedOrigins.length === 0) return;
  bucket.addCorsRule({
    allowedOrigins,
    allowedMethods: [...BUCKET_CORS.methods] as s3.HttpMethods[],
    allowedHeaders: [...BUCKET_CORS.allowHeaders],
  });
  functions.console?.addEnvironment('SUBTHREAD_BUCKET_ORIGIN', `https://${bucket.bucketRegionalDomainName}`);
}
