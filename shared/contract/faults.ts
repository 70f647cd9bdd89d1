/** What can be wrong with one field, and the `values` that come with each. Codes are stable. */
export interface FaultValues {
  required: NoValues;
  blank: NoValues;
  unknown_field: NoValues;
  wrong_type: { expected: string };
  wrong_format: { format: string };
  not_allowed: { allowed: string[] };
  /** A number. */
  too_high: { max: number };
  too_low: { min: number };
  /** A text, in characters. */
  too_long: { max: number };
  too_short: { min: number };
  /** A list. */
  too_many: { max: number };
  too_few: { min: number };
  /** Too many bytes. */
  too_large: NoValues;
  repeated: NoValues;
  reserved: NoValues;
  name_taken: { name: string };
  credentials_in_url: NoValues;
  broken_placeholder: NoValues;
  headers_needed: NoValues;
  unusable_schema: NoValues;
  not_an_object_schema: NoValues;
  unavailable: { name: string };
  not_uploaded: NoValues;
  /** Any other fault. */
  invalid: NoValues;
}

type NoValues = Record<never, never>;

export type FaultCode = keyof FaultValues;
export type FaultPath = (string | number)[];

/** A fault of one field, for a program that words its own messages. Later releases may add codes. */
export interface Fault {
  code: FaultCode | (string & NoValues);
  /** From the top of the body or the query, such as `["tools", 0, "url"]`. */
  path: FaultPath;
  values: Record<string, unknown>;
}

/** The options of a zod refinement that fails with this code. */
export function fault(code: FaultCode, error: string): { error: string; params: { code: FaultCode } } {
  return { error, params: { code } };
}
