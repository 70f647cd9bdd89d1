const MIB = 1024 * 1024;

/** What reading one document may take. */
export const DOCUMENT_LIMITS = {
  /** Of a PDF or a presentation. Later ones are left out. */
  pages: 2_000,
  /** The XML inside an Office file. Its images are never unpacked. */
  unpackedBytes: 64 * MIB,
  /** The text that is kept. */
  textBytes: 16 * MIB,
  seconds: 30,
  /** All that the reading process holds. It leaves room for the worker itself in a function of 1,024 MB. */
  memoryBytes: 600 * MIB,
};
export type DocumentLimits = typeof DOCUMENT_LIMITS;

/** The text of a document. Each note says what it lacks, and reads on from the file's name. */
export interface DocumentText {
  text: string;
  notes: string[];
  /** Of a PDF. */
  pages?: number;
}

/** Why a document gave no text. `detail` reads on from the file's name. */
export interface DocumentFault {
  fault: 'corrupt' | 'encrypted' | 'no_text' | 'unsupported' | 'too_large' | 'too_slow';
  detail: string;
}

export type Extraction = DocumentText | DocumentFault;

export const ENCRYPTED: DocumentFault = {
  fault: 'encrypted',
  detail: 'is encrypted; send a copy without a password',
};

export const UNSUPPORTED: DocumentFault = {
  fault: 'unsupported',
  detail: 'is in a format that is not read; send it as PDF, DOCX, XLSX, PPTX or text',
};

export function mebibytes(bytes: number): string {
  return `${Math.round((bytes / MIB) * 100) / 100} MiB`;
}
