/** An API Gateway resource and method. */
export interface Resource {
  method: string;
  path: string;
}

export interface Match<Route> {
  route: Route;
  /** Still percent-encoded, as API Gateway passes them. */
  parameters: Record<string, string>;
}

const isParameter = (segment: string): boolean => segment.startsWith('{');

/** It takes the rest of the path. */
const isGreedy = (segment = ''): boolean => segment.endsWith('+}');

/** As on API Gateway, one trailing slash is ignored. */
const segmentsOf = (path: string): string[] => path.replace(/\/$/, '').split('/');

/** As on API Gateway, the path picks a resource, fixed segments before parameters, and only then does the method count. */
export function createRouter<Route extends Resource>(
  routes: readonly Route[],
): (method: string, path: string) => Match<Route> | undefined {
  const resources = routes
    .map((route) => {
      const pattern = segmentsOf(route.path);
      return {
        route,
        pattern,
        rank: pattern.map((segment) => Number(isParameter(segment)) + Number(isGreedy(segment))).join(''),
      };
    })
    .sort((a, b) => a.rank.localeCompare(b.rank));

  return (method, path) => {
    const segments = segmentsOf(path);
    const fitting = resources.filter(
      ({ pattern }) =>
        (isGreedy(pattern.at(-1)) ? pattern.length <= segments.length : pattern.length === segments.length) &&
        pattern.every((part, at) => (isParameter(part) ? segments[at] !== '' : segments[at] === part)),
    );
    const found = fitting.find(({ route, rank }) => rank === fitting[0]?.rank && route.method === method);
    if (!found) return undefined;
    const parameters = found.pattern.flatMap((part, at) =>
      isParameter(part)
        ? [[part.replace(/[{+}]/g, ''), isGreedy(part) ? segments.slice(at).join('/') : segments[at]]]
        : [],
    );
    return { route: found.route, parameters: Object.fromEntries(parameters) };
  };
}
