export type Mode = 'sleepy' | 'gentle' | 'playful' | 'adventure';

export interface StoryRequest {
  age: number;
  duration_minutes: number;
  mode: Mode;
  characters: string[];
  child_name?: string | null;
  theme?: string | null;
}
