export interface Prompt {
  system: string;
  user: string;
}

export type Chat = (prompt: Prompt) => Promise<string>;

/** The token under which the app provides its model client. */
export const CHAT = Symbol('CHAT');
