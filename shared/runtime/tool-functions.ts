import type { Settings } from './settings.ts';

/** The names of the operator's functions that a workspace's tools may name. */
export function toolFunctionsOf({ toolFunctions }: Pick<Settings, 'toolFunctions'>, workspace: string): string[] {
  return toolFunctions
    .filter(({ workspaces }) => workspaces.includes(workspace) || workspaces.includes('*'))
    .map(({ name }) => name);
}

/** Another workspace's function gets the same words as one that does not exist. */
export function whyNoFunction(available: string[], name: string): string | undefined {
  if (available.includes(name)) return undefined;
  const others = available.length > 0 ? `use ${available.join(' or ')}, or ` : '';
  return `this workspace has no function "${name}"; ${others}ask the operator to add it to toolFunctions.`;
}
