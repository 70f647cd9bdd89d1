/** Spans in OTLP's encodings. */
import { JsonTraceSerializer, ProtobufTraceSerializer } from '@opentelemetry/otlp-transformer';
import manifest from '../../../package.json' with { type: 'json' };
import type { OtlpSettings } from '../../../shared/runtime/settings.ts';
import type { Trace } from '../../../shared/runtime/trace.ts';
import type { Attributes } from './attributes.ts';
import type { Span } from './spans.ts';

type SdkSpan = Parameters<typeof ProtobufTraceSerializer.serializeRequest>[0][number];

/** The numbers that OpenTelemetry's API gives these. */
const KINDS = { internal: 0, client: 2 } as const;
const STATUSES = { unset: 0, error: 2 } as const;

const SCOPE = { name: 'subthread', version: manifest.version };

export const ENCODINGS = {
  protobuf: { serializer: ProtobufTraceSerializer, mediaType: 'application/x-protobuf' },
  json: { serializer: JsonTraceSerializer, mediaType: 'application/json' },
};

function hrTime(milliseconds: number): [seconds: number, nanoseconds: number] {
  return [Math.floor(milliseconds / 1000), Math.floor((milliseconds % 1000) * 1e6)];
}

function defined(attributes: Attributes = {}): Attributes {
  return Object.fromEntries(Object.entries(attributes).filter(([, value]) => value !== undefined));
}

/** The body of one export request. */
export function encodeSpans({ encoding, serviceName }: OtlpSettings, trace: Trace, spans: Span[]): Uint8Array {
  // Of a resource and a trace state, the serializers read only these members.
  const resource = { attributes: { 'service.name': serviceName } } as unknown as SdkSpan['resource'];
  const traceState = { serialize: () => trace.state } as ReturnType<SdkSpan['spanContext']>['traceState'];
  const context = { traceId: trace.id, traceFlags: Number.parseInt(trace.flags, 16), traceState };

  const convert = ({ id, parent, name, kind, start, end, attributes, events = [] }: Span): SdkSpan => {
    // The two times may come from different machines' clocks.
    const duration = Math.max(0, end - start);
    return {
      name,
      kind: KINDS[kind],
      spanContext: () => ({ ...context, spanId: id }),
      parentSpanContext: parent ? { ...context, spanId: parent, isRemote: parent === trace.parent } : undefined,
      startTime: hrTime(start),
      endTime: hrTime(start + duration),
      duration: hrTime(duration),
      ended: true,
      status: { code: attributes['error.type'] ? STATUSES.error : STATUSES.unset },
      attributes: defined(attributes),
      events: events.map(({ name, at, attributes }) => ({ name, time: hrTime(at), attributes: defined(attributes) })),
      links: [],
      resource,
      instrumentationScope: SCOPE,
      droppedAttributesCount: 0,
      droppedEventsCount: 0,
      droppedLinksCount: 0,
    };
  };
  return ENCODINGS[encoding].serializer.serializeRequest(spans.map(convert)) ?? new Uint8Array();
}
