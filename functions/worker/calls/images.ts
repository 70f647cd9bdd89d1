import { LIMITS } from '../../../shared/contract/limits.ts';
import { roomOf } from '../../../shared/session/context-window.ts';
import type { FileRef } from '../../../shared/session/entries.ts';
import { openRun, type SessionState } from '../../../shared/session/state.ts';
import { mediaTokens, sum } from '../../../shared/session/tokens.ts';
import { quoted, type ToolResult } from '../tools/tool.ts';

/** The share of the context that all the images of one step may take together. */
const IMAGES_SHARE = 0.4;
/** The most that every provider takes: 5 MB once it is base64. */
const MOST_IMAGE_BYTES = 3_750_000;

/** The result with only the images that the model can be shown. The model and the caller are told of each other one. */
export function withinImageLimits<Result extends ToolResult>(
  state: SessionState,
  contextTokens: number,
  result: Result,
): Result {
  const { files = [], images = [], warnings = [] } = result;
  const earlier = (openRun(state).turn.steps.at(-1)?.results ?? []).flatMap((one) => one.images ?? []);
  const shown: FileRef[] = [];
  const whyNot = (image: FileRef): string | undefined => {
    const all = [...earlier, ...shown, image];
    if (image.size > MOST_IMAGE_BYTES) return 'it is over 3.75 MB';
    if (all.length > LIMITS.files) return `one step shows at most ${LIMITS.files} images`;
    const fits = sum(all.map(mediaTokens)) <= roomOf(state, contextTokens) * IMAGES_SHARE;
    return fits ? undefined : "the step's images would take too much of contextTokens";
  };

  const notes: string[] = [];
  const note = ({ name }: FileRef, why: string): number =>
    notes.push(`The image ${quoted(name)} is not shown to the model: ${why}.`);
  for (const image of images) {
    const why = whyNot(image);
    if (why) note(image, why);
    else shown.push(image);
  }
  for (const file of files) {
    const isOther = /^image\/(?!svg)/i.test(file.mediaType) && !images.some(({ blob }) => blob === file.blob);
    if (isOther) note(file, 'its content is not PNG, JPEG, GIF or WebP');
  }
  const text = [...notes.map((one) => `[${one}]`), result.text].filter(Boolean).join('\n');
  return { ...result, text, images: shown, warnings: [...warnings, ...notes] };
}
