import { describe, onTestFinished } from 'vitest';
import { connectKafkaUser } from '../kafka-user.ts';
import { clusterEnvironment, hasCluster } from '../servers/cluster-environment.ts';
import { busDayContract } from './bus-day.contract.ts';

async function alertsInElasticsearch({ FENCELINE_ELASTICSEARCH_URL: url, FENCELINE_PREFIX: prefix }) {
  const rows = [];
  const sort = ['vehicle_id', 'timestamp', 'type', 'fence_id'];
  for (let after; ; ) {
    const answer = await fetch(`${url}/${prefix}-alerts-*/_search`, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify({ size: 10_000, sort, search_after: after, _source: sort }),
    });
    const { hits } = (await answer.json()).hits;
    if (hits.length === 0) return rows;
    rows.push(...hits.map(({ _source }) => sort.map((field) => _source[field]).join()));
    after = hits.at(-1).sort;
  }
}

describe.skipIf(!hasCluster)('produced to Kafka by a plain client', () => {
  busDayContract(clusterEnvironment, async ({ environment }) => {
    const user = await connectKafkaUser(environment);
    onTestFinished(async () => void (await user.close()));
    return {
      send: (positions) =>
        user.produce(
          'telemetry',
          positions.map((position) => [position.vehicleId, position]),
        ),
      storedAlerts: () => alertsInElasticsearch(environment),
    };
  });
});
