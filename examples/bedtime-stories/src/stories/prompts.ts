import type { Prompt } from './language-model';
import { sentenceWords, targetWords } from './rules';
import type { Mode, StoryRequest } from './story-request';

const MODES: Record<Mode, string> = {
  sleepy: 'slow and hushed, with soft repetition',
  gentle: 'warm, with low stakes',
  playful: 'funny, with a running joke',
  adventure: 'a quest, with suspense that always feels safe',
};

const HOUSE_STYLE = [
  'Wind down by degrees to a safe, restful ending.',
  'Never state a moral. Any meaning lives in what the characters do.',
  'Write to be read aloud, with no title, headings or notes.',
];

function brief(request: StoryRequest): string {
  return [
    `The listener is ${request.age} years old.`,
    request.child_name ? `Their name is ${request.child_name}: give them a part.` : 'Do not give the listener a name.',
    `Characters: ${request.characters.join('; ')}.`,
    `Mode: ${request.mode}, which means ${MODES[request.mode]}.`,
    ...(request.theme ? [`Theme: ${request.theme}.`] : []),
  ].join('\n');
}

function style(request: StoryRequest): string {
  const measures = [
    `The story is about ${targetWords(request)} words long.`,
    `Sentences average at most ${sentenceWords(request)} words.`,
  ];
  return [...measures, ...HOUSE_STYLE].map((rule) => `- ${rule}`).join('\n');
}

export function premisePrompt(request: StoryRequest): Prompt {
  return {
    system:
      'Brainstorm six premises for a bedtime story, as a numbered list with one sentence each and nothing else. ' +
      'Each has its own setting, problem and surprise. Leave out lost stars, glowing objects and enchanted forests.',
    user: brief(request),
  };
}

export function storyPrompt(request: StoryRequest, premise: string): Prompt {
  return {
    system: `Write a bedtime story on this premise: ${premise}\n\n${style(request)}`,
    user: brief(request),
  };
}

export function editorPrompt(request: StoryRequest, draft: string): Prompt {
  return {
    system:
      'You edit bedtime stories. Keep the plot, replace stock phrases with particular ones, ' +
      `and make the draft meet these rules. Reply with the whole story alone.\n\n${style(request)}`,
    user: `${brief(request)}\n\nThe draft:\n\n${draft}`,
  };
}
