/** Leaves room in an id's 48 characters for a hash and a number. */
const MOST_CHARACTERS = 36;

/** Latin letters that are no base letter with an accent. */
const SPELLED: Record<string, string> = { ß: 'ss', æ: 'ae', œ: 'oe', ø: 'o', đ: 'd', ð: 'd', ł: 'l', þ: 'th', ı: 'i' };

export function hashOf(text: string): number {
  return [...text].reduce(
    (hash, sign) => Math.imul(hash ^ (sign.codePointAt(0) ?? 0), 16_777_619) >>> 0,
    2_166_136_261,
  );
}

/** In lower case and without accents. */
export function plainly(text: string): string {
  return text
    .normalize('NFKD')
    .toLowerCase()
    .replace(/\p{M}/gu, '')
    .replace(/\P{ASCII}/gu, (sign) => SPELLED[sign] ?? sign);
}

/** An id for any name, that is not among `taken`. Letters with no ASCII spelling become a hash; `stem` leads if nothing else is left. */
export function deriveId(name: string, stem: string, taken: string[]): string {
  const plain = plainly(name);
  const words = (plain.match(/[a-z0-9]+/g) ?? []).join('-').slice(0, MOST_CHARACTERS).replace(/-$/, '');
  const whole = words && !/[^\P{L}a-z]/u.test(plain);
  const base = whole ? words : `${words || stem}-${hashOf(name.trim()).toString(36)}`;
  let id = base;
  for (let count = 2; taken.includes(id); count++) id = `${base}-${count}`;
  return id;
}
