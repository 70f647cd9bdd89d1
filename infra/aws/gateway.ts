import {
  aws_apigateway as apigateway,
  CfnOutput,
  Duration,
  type aws_lambda as lambda,
  aws_logs as logs,
  aws_route53 as route53,
  aws_route53_targets as targets,
  Validations,
} from 'aws-cdk-lib';
import type { Construct } from 'constructs';
import { CONSOLE_PATHS } from '../../functions/console/routes.ts';
import type { Route } from '../../shared/contract/route.ts';
import { ROUTES } from '../../shared/contract/routes.ts';
import { PREFLIGHT } from '../../shared/http/cors.ts';
import { gatewayPathOf } from '../../shared/http/grouped-routes.ts';
import type { BundleName } from './bundles.ts';
import type { Config } from './config.ts';
import type { Functions } from './functions.ts';
import { addGatewayProblems } from './gateway-problems.ts';
import type { SubthreadDomain } from './props.ts';
import { TIMEOUT_SECONDS } from './timeouts.ts';

export interface Gateway {
  restApi: apigateway.RestApi;
  /** With no trailing slash. */
  url: string;
}

function accessLogs(scope: Construct, config: Config): apigateway.StageOptions {
  if (!config.accessLogs) return {};
  const { logRetention: retention, removalPolicy } = config;
  const fields = ['requestId', 'requestTime', 'identity.sourceIp', 'httpMethod', 'resourcePath', 'status'];
  const line = [...fields, 'responseLatency', 'error.responseType'].map((field) => [field, `$context.${field}`]);
  return {
    accessLogDestination: new apigateway.LogGroupLogDestination(
      new logs.LogGroup(scope, 'AccessLogs', { retention, removalPolicy }),
    ),
    accessLogFormat: apigateway.AccessLogFormat.custom(JSON.stringify(Object.fromEntries(line))),
  };
}

function integrate(name: BundleName, handler: lambda.IFunction): apigateway.Integration {
  return new apigateway.LambdaIntegration(handler, {
    // A permission for each method would outgrow the function's policy.
    scopePermissionToMethod: false,
    timeout: Duration.seconds(TIMEOUT_SECONDS[name]),
    ...(name !== 'api' && { responseTransferMode: apigateway.ResponseTransferMode.STREAM }),
  });
}

function addRoutes(restApi: apigateway.RestApi, functions: Functions, browserOrigins: string[]): void {
  const integrations = { api: integrate('api', functions.api), stream: integrate('stream', functions.stream) };
  if (functions.console) {
    const site = integrate('console', functions.console);
    for (const path of CONSOLE_PATHS) restApi.root.resourceForPath(path).addMethod('GET', site);
  }

  for (const route of Object.values<Route>(ROUTES)) {
    const resource = restApi.root.resourceForPath(gatewayPathOf(route));
    // The api function takes unknown routes too, and answers 404. With no method to match, API Gateway would read a
    // bearer key as a broken AWS signature. A named method outranks ANY, also one that an update is about to delete.
    const method = route.via === 'api' ? 'ANY' : route.method;
    if (!resource.node.tryFindChild(method)) resource.addMethod(method, integrations[route.via]);
    if (browserOrigins.length > 0 && !resource.node.tryFindChild('OPTIONS')) {
      const preflight = resource.addCorsPreflight({
        allowOrigins: browserOrigins,
        allowHeaders: PREFLIGHT.allowHeaders,
        maxAge: Duration.seconds(PREFLIGHT.maxAgeSeconds),
      });
      // Every media type counts as binary here, and a mock integration can apply its template only to text.
      (preflight.node.defaultChild as apigateway.CfnMethod).addPropertyOverride(
        'Integration.ContentHandling',
        'CONVERT_TO_TEXT',
      );
    }
  }
}

function addDomain(scope: Construct, restApi: apigateway.RestApi, domain: SubthreadDomain): void {
  const domainName = restApi.addDomainName('Domain', {
    domainName: domain.name,
    certificate: domain.certificate,
    endpointType: apigateway.EndpointType.REGIONAL,
    securityPolicy: apigateway.SecurityPolicy.TLS_1_2,
  });
  new CfnOutput(scope, 'DomainTarget', {
    value: domainName.domainNameAliasDomainName,
    description: "What the custom domain's DNS record points at",
  });
  if (domain.hostedZone) {
    new route53.ARecord(scope, 'DomainRecord', {
      zone: domain.hostedZone,
      // The final dot stops the zone's name from being appended.
      recordName: `${domain.name}.`,
      target: route53.RecordTarget.fromAlias(new targets.ApiGatewayDomain(domainName)),
    });
  }
}

function acknowledgeFindings(restApi: apigateway.RestApi, config: Config): void {
  const ownKeys = 'The handlers check API keys and scopes. A cached authorizer would delay revocation.';
  const accountRole = "It needs API Gateway's one CloudWatch role for the account, which is not a construct's to set.";
  Validations.of(restApi).acknowledge(
    { id: 'AwsSolutions-APIG2', reason: 'The handlers validate every request against the contract.' },
    { id: 'AwsSolutions-APIG3', reason: "A web ACL is the operator's choice: associate one with restApi's stage." },
    { id: 'AwsSolutions-APIG4', reason: ownKeys },
    { id: 'AwsSolutions-COG4', reason: ownKeys },
    { id: 'AwsSolutions-APIG6', reason: `Execution logging is off, as the handlers log failures. ${accountRole}` },
    ...(config.accessLogs ? [] : [{ id: 'AwsSolutions-APIG1', reason: `Off until accessLogs is set. ${accountRole}` }]),
  );
}

export function createGateway(scope: Construct, instance: string, functions: Functions, config: Config): Gateway {
  const restApi = new apigateway.RestApi(scope, 'Gateway', {
    // API Gateway's metrics go by this name, so two instances must not share it.
    restApiName: instance,
    // An edge endpoint drops a stream after 30 idle seconds.
    endpointTypes: [apigateway.EndpointType.REGIONAL],
    // Otherwise API Gateway reads each body as UTF-8, and silently replaces the bytes that are not.
    binaryMediaTypes: ['*/*'],
    cloudWatchRole: false,
    deployOptions: {
      throttlingRateLimit: config.throttleRate,
      throttlingBurstLimit: config.throttleBurst,
      ...accessLogs(scope, config),
    },
  });
  // The construct's own ApiUrl output takes its place.
  restApi.node.tryRemoveChild('Endpoint');
  addRoutes(restApi, functions, config.browserOrigins);
  addGatewayProblems(restApi, config.browserOrigins.length > 0);
  acknowledgeFindings(restApi, config);
  if (config.domain) addDomain(scope, restApi, config.domain);
  return { restApi, url: config.domain ? `https://${config.domain.name}` : restApi.url.replace(/\/$/, '') };
}
