import type { JSX } from 'preact';
import type { Page } from '../../../schemas/query.ts';
import type { Rejection } from '../../../schemas/rejection.ts';
import { useResource } from '../client/hooks.ts';
import { Message, Waiting } from '../parts/message.tsx';
import { Facts } from '../parts/rows.tsx';
import { Section, Sheet } from '../parts/sheet.tsx';
import { status } from '../state/status.ts';
import { capitalised, figure, moment } from '../text/figures.ts';

export function PipelineStatus(): JSX.Element {
  const rejected = useResource<Page<Rejection>>('rejected', { order: 'desc', limit: 50 });
  const { runtime, positions, late, alerts, fences, lag, stages = {}, problems = [] } = status.value ?? {};
  const behind = Object.entries(stages).flatMap(([name, count]) =>
    count ? `${figure(count)} in ${name}` : [],
  );
  return (
    <Sheet title="Pipeline" subtitle={runtime && `${capitalised(runtime)} runtime`}>
      {problems.map(({ name, problem }) => (
        <Message key={name} error={`${capitalised(name)}: ${problem}`} />
      ))}
      <Facts
        of={{
          Positions: figure(positions),
          'Arrived late': figure(late),
          Alerts: figure(alerts),
          Fences: figure(fences),
          Lag: lag === 0 ? 'None: all is processed' : behind.join('\n') || figure(lag),
        }}
      />
      <Section title="Latest rejected inputs">
        {!rejected.value && <Waiting error={rejected.error} />}
        {rejected.value?.items.length === 0 && <p class="hint">Nothing has been rejected.</p>}
        <ul class="stack tight" aria-label="Rejected inputs">
          {rejected.value?.items.map(({ id, reason, input, origin, receivedAt }) => (
            <li key={id} class="tile">
              <strong>{reason}</strong>
              <pre>{input}</pre>
              <footer>
                {moment(receivedAt)} · {origin}
              </footer>
            </li>
          ))}
        </ul>
      </Section>
    </Sheet>
  );
}
