/** The gateway resources of the console. All are GET, and need no key: the page holds no data. */
export const CONSOLE_PATHS = ['/', '/assets/{file}'] as const;

export const PAGE = 'index.html';

/** The site is stored compressed, beside the function's code. Only files with this ending are served. */
export const STORED_SUFFIX = '.gz';

/** Where the console trades the code in a sign-in link for a key. Only `subthread dev` makes such codes. */
export const SIGN_IN_PATH = '/sign-in';
