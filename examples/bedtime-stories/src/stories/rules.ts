import type { StoryRequest } from './story-request';

const WORDS_PER_MINUTE = 130;

export const targetWords = (request: StoryRequest): number => request.duration_minutes * WORDS_PER_MINUTE;

/** The mean sentence length, in words, that a child of this age follows with ease. */
export const sentenceWords = (request: StoryRequest): number => request.age + 7;

/** 5 when sentences are no longer than that on average, and a point less for every three words over. */
export function readingLevel(story: string, request: StoryRequest): number {
  const sentences = story.split(/[.!?]+/).filter((sentence) => /\p{L}/u.test(sentence));
  const meanLength = story.trim().split(/\s+/).length / Math.max(1, sentences.length);
  return Math.max(1, Math.min(5, 5 - (meanLength - sentenceWords(request)) / 3));
}
