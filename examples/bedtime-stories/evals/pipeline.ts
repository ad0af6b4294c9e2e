import type { Chat } from '@stories/language-model';
import { StoriesService } from '@stories/stories.service';
import type { StoryRequest } from '@stories/story-request';

/** The production service, with storygate's `chat` in place of the app's model client. */
export function tell(request: StoryRequest, chat: Chat): Promise<string> {
  return new StoriesService(chat).tell(request);
}
