import type { JSX } from 'preact';
import { Message } from '../parts/message.tsx';
import { Facts } from '../parts/rows.tsx';
import { Section, Sheet } from '../parts/sheet.tsx';
import { status } from '../state/status.ts';
import { capitalised, figure } from '../text/figures.ts';
import { RejectionGroups } from './rejections.tsx';

export function PipelineStatus(): JSX.Element {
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
      <Section title="Rejected inputs">
        <RejectionGroups />
      </Section>
    </Sheet>
  );
}
