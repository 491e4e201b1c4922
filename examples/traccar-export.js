// Copies a Traccar server's devices and geofences into vehicles.json and fences.json, for `fenceline import`.
// Run it with TRACCAR_URL and TRACCAR_TOKEN set. It changes nothing in Traccar. See docs/traccar.md.
import { writeFileSync } from 'node:fs';

const { TRACCAR_URL: url, TRACCAR_TOKEN: token } = process.env;
if (!url || !token) fail('Set TRACCAR_URL and TRACCAR_TOKEN.');

const devices = await list('devices');
const groups = new Map((await list('groups')).map((group) => [group.id, group]));
const fences = new Map((await list('geofences')).map((fence) => [fence.id, fence]));

// A geofence does not say what it is linked to, so each device and group is asked for its own.
for (const { id, uniqueId } of devices) await link(`&deviceId=${id}`, 'vehicles', uniqueId);
for (const group of groups.values()) await link(`&groupId=${group.id}`, 'tags', tagOf(group));

const vehicles = devices.map(({ uniqueId, name, groupId }) => ({
  vehicleId: uniqueId,
  name,
  tags: tagsOf(groupId),
}));
const linked = [];
for (const fence of fences.values()) {
  // In Traccar such a geofence applies to nobody. In Fenceline it would apply to everybody.
  if (!fence.vehicles && !fence.tags) console.error(`Left out "${fence.name}": it has no device or group.`);
  else linked.push(fence);
}
writeFileSync('vehicles.json', JSON.stringify(vehicles, null, 2));
writeFileSync('fences.json', JSON.stringify(linked, null, 2));
console.error(`Wrote ${vehicles.length} to vehicles.json and ${linked.length} to fences.json.`);

async function list(kind, filter = '') {
  const response = await fetch(`${url.replace(/\/+$/, '')}/api/${kind}?all=true${filter}`, {
    headers: { authorization: `Bearer ${token}`, accept: 'application/json' },
  }).catch((error) => fail(`Traccar cannot be reached: ${error.cause?.message || error.message}`));
  if (!response.ok)
    fail(`Traccar answered ${response.status} for /api/${kind}. Check the URL and the token.`);
  return response.json();
}

async function link(filter, field, value) {
  for (const { id } of await list('geofences', filter)) {
    const fence = fences.get(id) ?? {};
    fence[field] ??= [];
    fence[field].push(value);
  }
}

/** A device has the geofences of its group, and of every group above that. */
function tagsOf(groupId) {
  const chain = new Set();
  for (let group = groups.get(groupId); group && !chain.has(group); group = groups.get(group.groupId))
    chain.add(group);
  return [...chain].map(tagOf);
}

function tagOf({ id, name }) {
  const hasNamesake = [...groups.values()].some((other) => other.name === name && other.id !== id);
  return hasNamesake ? `${name} ${id}` : name;
}

function fail(message) {
  console.error(message);
  process.exit(1);
}
