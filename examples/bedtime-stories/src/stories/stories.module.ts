import { type DynamicModule, Module } from '@nestjs/common';
import { CHAT, type Chat } from './language-model';
import { StoriesService } from './stories.service';

@Module({ providers: [StoriesService], exports: [StoriesService] })
export class StoriesModule {
  static using(chat: Chat): DynamicModule {
    return { module: StoriesModule, providers: [{ provide: CHAT, useValue: chat }] };
  }
}
