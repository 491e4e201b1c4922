import { parseJson } from '../text/json-text.ts';
import { isObject } from '../text/values.ts';
import { isRequestAtFault } from './http-post.ts';
import { type Message, plain } from './message.ts';
import type { Outcome } from './sender.ts';

/** What one kind of receiver wants to be sent, and what its answers mean. */
export interface WebhookFormat {
  body(message: Message): object;
  isFinal(statusCode: number): boolean;
  /** Changes the URL that is dialled. */
  adjustUrl?(url: URL): void;
  /** What the answer's body adds to its status, or says in spite of it. */
  readAnswer?(answer: string, outcome: Outcome): Partial<Outcome> | undefined;
}

const DISCORD_SUPPRESS_EMBEDS = 1 << 2;

/** Standard Webhooks retries every failure but 410 Gone. */
const standard: WebhookFormat = {
  body: ({ data, text }) => ({ ...data, message: text }),
  isFinal: (statusCode) => statusCode === 410,
};

/** Slack asks that a request which it has refused is not repeated unchanged. Its answer is one word, such as `no_service`. */
const slack: WebhookFormat = {
  body(message) {
    // These three characters start every mention and link. The `text` beside the blocks is for notifications.
    const escaped = (text: string): string =>
      text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
    const text = escaped(textWithoutLinks(message));
    const sections: object[] = [{ type: 'plain_text', text, emoji: false }];
    for (const { url, label } of message.links ?? [])
      sections.push({ type: 'mrkdwn', text: `<${escaped(url)}|${label}>` });
    const blocks = sections.map((section) => ({ type: 'section', text: section }));
    return { text, blocks, mrkdwn: false, parse: 'none', unfurl_links: false, unfurl_media: false };
  },
  isFinal: isRequestAtFault,
  readAnswer: (answer, outcome) => explain('Slack', outcome, /^\w+$/.exec(answer)?.[0]),
};

/** Discord bans an address that keeps calling a webhook which is deleted (404) or has the wrong token (401). */
const discord: WebhookFormat = {
  body(message) {
    // A backslash makes Markdown's marks plain. One before a colon or a domain's dot keeps a URL from being a link.
    const text = textWithoutLinks(message).replace(
      /[\\*_~`|<>[\]@#]|^[-+]|(?<!\d):|:(?!\d)|\.(?=\p{L})|(?<=^\d+)\./gu,
      '\\$&',
    );
    return {
      content: [text, ...(message.links ?? []).map(({ url }) => url)].join('\n'),
      allowed_mentions: { parse: [] },
      flags: DISCORD_SUPPRESS_EMBEDS,
    };
  },
  isFinal: isRequestAtFault,
  adjustUrl(url) {
    url.pathname = url.pathname.replace(/\/(slack|github)?\/?$/, '');
    // Without this, Discord answers with success even if it then fails to save the message.
    url.searchParams.set('wait', 'true');
  },
  readAnswer(answer, outcome) {
    const error = parseJson(answer);
    return explain('Discord', outcome, isObject(error) ? error.message : undefined);
  },
};

const teamsConnector: WebhookFormat = {
  body: adaptiveCardMessage,
  isFinal: standard.isFinal,
  // A connector reports a failure, such as its rate limit, in the body of a 200.
  readAnswer(answer) {
    const status = /Microsoft Teams endpoint returned HTTP error (\d{3})/.exec(answer)?.[1];
    if (status === undefined) return undefined;
    return { outcome: 'failed', statusCode: Number(status), reason: `Teams answered HTTP ${status}.` };
  },
};

/** A flow that has nothing to do with Teams has the same kind of URL, so the alert's fields go along with the card. */
const teamsWorkflow: WebhookFormat = {
  body: (message) => ({
    ...standard.body(message),
    alertType: message.data.type,
    ...adaptiveCardMessage(message),
  }),
  isFinal: standard.isFinal,
};

/**
 * Each pattern is tried on a URL's host and path. A path that only one service uses counts on any host, since
 * government clouds and relays have hosts of their own. Slack's workflow triggers take the standard body.
 */
const FORMATS: [RegExp, WebhookFormat][] = [
  [/^hooks\.slack(-gov)?\.com\/(?!triggers\/|workflows\/)/, slack],
  [/^[^/]+\/services\/T[A-Z\d]+\/B[A-Z\d]+\/\w+\/?$/, slack],
  [/^(\w+\.)?discord(app)?\.com\/api\/(v\d+\/)?webhooks\//, discord],
  [/^[^/]+\/api\/(v\d+\/)?webhooks\/\d{17,20}\/[\w-]{60,}(\/slack|\/github)?\/?$/, discord],
  [/^[^/]+\.webhook\.office\.com\/|\/webhook(b2)?\/.+\/IncomingWebhook\//, teamsConnector],
  [/\/workflows\/[\w-]+\/triggers\/manual\/paths\/invoke\/?$/, teamsWorkflow],
];

export function webhookFormatOf({ hostname, pathname }: URL): WebhookFormat {
  return FORMATS.find(([pattern]) => pattern.test(hostname + pathname))?.[1] ?? standard;
}

function adaptiveCardMessage(message: Message): object {
  // A TextRun has no Markdown. It does expand {{DATE(…)}}, which a zero-width space between the braces prevents.
  const lines = textWithoutLinks(message)
    .replace(/\{(?=\{)/g, '{\u200b')
    .split('\n');
  const content = {
    $schema: 'http://adaptivecards.io/schemas/adaptive-card.json',
    type: 'AdaptiveCard',
    version: '1.2',
    body: lines.map((text) => ({ type: 'RichTextBlock', inlines: [{ type: 'TextRun', text }] })),
    actions: (message.links ?? []).map(({ url, label }) => ({ type: 'Action.OpenUrl', title: label, url })),
  };
  return {
    type: 'message',
    attachments: [{ contentType: 'application/vnd.microsoft.card.adaptive', contentUrl: null, content }],
  };
}

function textWithoutLinks({ text, links = [] }: Message): string {
  return links.reduce((rest, { url }) => rest.replace(`\n${url}`, ''), text);
}

function explain(
  service: string,
  { outcome, statusCode }: Outcome,
  said: unknown,
): Partial<Outcome> | undefined {
  if (outcome === 'delivered' || typeof said !== 'string') return undefined;
  return { reason: `${service} answered HTTP ${statusCode}: ${plain(said)}` };
}
