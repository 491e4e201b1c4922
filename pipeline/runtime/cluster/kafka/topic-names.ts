import type { ClusterSettings } from '../../../../schemas/settings.ts';
import { PUBLIC_TOPICS, type PublicTopic, TOPICS, type Topic } from '../../../../schemas/topics.ts';

export const ALL_TOPICS = Object.keys(TOPICS) as Topic[];
export const OWN_TOPICS = ALL_TOPICS.filter((topic) => !isPublic(topic));

export function isPublic(topic: Topic): topic is PublicTopic {
  return topic in PUBLIC_TOPICS;
}

/** Each topic's name in Kafka. `layout` is the runtime's own: see layout.ts. */
export function topicNames({ prefix, kafka }: ClusterSettings): Record<Topic | 'layout', string> {
  const named = ALL_TOPICS.map((topic) => [
    topic,
    (isPublic(topic) && kafka.topicNames[topic]) || `${prefix}.${topic}`,
  ]);
  return { ...Object.fromEntries(named), layout: `${prefix}.layout` };
}
