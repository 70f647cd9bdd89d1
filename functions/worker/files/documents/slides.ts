import { type Archive, elements, markupText } from './archive.ts';
import type { DocumentLimits, DocumentText } from './types.ts';

const PRESENTATION = 'ppt/presentation.xml';

/** The text of a slide's notes, without the slide number and the date that stand on the same page. */
function notesText(archive: Archive, part: string): string {
  const shapes = elements(archive.xml(part), 'sp');
  const own = shapes.filter(
    (shape) => !/^(sldNum|dt|hdr|ftr)$/.test(elements(shape, 'ph')[0]?.getAttribute('type') ?? ''),
  );
  return own.map(markupText).join('').trim();
}

/** A chart's title, and a line for each series: its name, categories and values. */
function chartText(archive: Archive, part: string): string {
  const chart = archive.xml(part);
  const series = elements(chart, 'ser').map((one) =>
    ['tx', 'cat', 'xVal', 'val', 'yVal']
      .flatMap((name) => elements(one, name).slice(0, 1))
      .map((list) =>
        elements(list, 'v')
          .map((value) => value.textContent)
          .join(', '),
      )
      .join(' | '),
  );
  return `${markupText(chart)}${series.join('\n')}`.trim();
}

function slideText(archive: Archive, part: string, number: number): string {
  const slide = archive.xml(part);
  const beside = archive.relationships(part).map(({ type, part: other }) => {
    if (type === 'diagramData') return markupText(archive.xml(other));
    if (type === 'chart') return `[Chart: ${chartText(archive, other)}]\n`;
    const notes = type === 'notesSlide' && notesText(archive, other);
    return notes ? `[Speaker notes: ${notes}]\n` : '';
  });
  const text = markupText(slide) + beside.join('');
  const hidden = /^(0|false)$/.test(slide.documentElement?.getAttribute('show') ?? '');
  return text && `[Slide ${number}${hidden ? ', hidden' : ''}]\n${text}`;
}

export function readSlides(archive: Archive, limits: DocumentLimits): DocumentText {
  const parts = new Map(archive.relationships(PRESENTATION).map(({ id, part }) => [id, part]));
  // The order of the slides is that of this list, and not that of their parts' names.
  const slides = elements(archive.xml(PRESENTATION), 'sldId').map((slide) => {
    const link = [...slide.attributes].find(({ localName, prefix }) => localName === 'id' && prefix);
    return parts.get(link?.value ?? '') ?? '';
  });
  const texts = slides.slice(0, limits.pages).map((part, index) => slideText(archive, part, index + 1));
  const blank = texts.filter((text) => !text).length;
  const notes = [
    slides.length > limits.pages && `has ${slides.length} slides, and only the first ${limits.pages} were read`,
    blank > 0 && `has no text on ${blank} of its slides, whose pictures are not read`,
  ];
  return { text: texts.filter(Boolean).join('\n'), notes: notes.filter((note) => note !== false) };
}
