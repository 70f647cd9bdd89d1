/** The model that needs no provider. It is not an LLM. It stands apart so that the console can name it without loading zod. */
export const OFFLINE_MODEL = 'offline/echo';
