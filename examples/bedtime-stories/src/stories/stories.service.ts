import { Inject, Injectable, Logger } from '@nestjs/common';
import { CHAT, type Chat } from './language-model';
import { editorPrompt, premisePrompt, storyPrompt } from './prompts';
import type { StoryRequest } from './story-request';

@Injectable()
export class StoriesService {
  private readonly logger = new Logger(StoriesService.name);

  constructor(@Inject(CHAT) private readonly chat: Chat) {}

  async tell(request: StoryRequest): Promise<string> {
    const premise = choosePremise(await this.chat(premisePrompt(request)));
    this.logger.log(`Chose the premise: ${premise}`);
    const draft = await this.chat(storyPrompt(request, premise));
    return this.chat(editorPrompt(request, draft));
  }
}

/** Chosen by chance, because a model that picks for itself keeps picking the same one. */
function choosePremise(brainstorm: string): string {
  const numbered = [...brainstorm.matchAll(/^\W*\d+[.)]\s*(.+)$/gm)].map((line) => line[1]);
  return numbered[Math.floor(Math.random() * numbered.length)] ?? brainstorm.trim();
}
